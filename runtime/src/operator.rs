//! What an operator asks of a ledger: trust, capacity, revocation and the record.

use crate::{
    Balance, DecisionId, Error, Event, Explanation, Ledger, MandateId, PublicKey, Reservation,
    ReservationId,
};
use crate::{Revocation, Standing, Target, Tree, VerifiedChain};
use mandat_core::ledger::{
    Allocate, CatchUp, Explain, GetBalance, GetReservation, GetTree, ListRefusals,
};
use mandat_core::ledger::{ListRoots, ListUnsettled, RegisterAgent, Revoke, SetTrust, Suspend};

impl Ledger {
    /// Lets a key sign root mandates.
    pub fn add_root(&self, key: PublicKey) -> Result<(), Error> {
        self.execute(&SetTrust { key, trusted: true })
    }

    /// Stops every chain whose root this key signed, until it is added again.
    pub fn remove_root(&self, key: PublicKey) -> Result<(), Error> {
        self.execute(&SetTrust { key, trusted: false })
    }

    /// The keys that may sign root mandates.
    pub fn roots(&self) -> Result<Vec<PublicKey>, Error> {
        self.execute(&ListRoots)
    }

    /// Reserves a subject for these keys. A link that uses it with another is `SUBJECT_MISMATCH`.
    pub fn register_agent(
        &self,
        subject: &str,
        keys: impl IntoIterator<Item = PublicKey>,
    ) -> Result<(), Error> {
        self.execute(&RegisterAgent { subject: subject.into(), keys: keys.into_iter().collect() })
    }

    /// Sets aside, for the subtree of the chain's leaf alone, what is left of the `max_budget` and
    /// `max_uses` that the leaf states. Repeating it changes nothing.
    pub fn allocate(&self, chain: &str) -> Result<Balance, Error> {
        let chain = VerifiedChain::from_text(chain, self.chains())?;
        self.admit(&chain, false)?;
        self.balance(chain.leaf().id())
    }

    pub(crate) fn admit(&self, chain: &VerifiedChain, share: bool) -> Result<(), Error> {
        self.execute(&Allocate { chain: chain.clone(), share })
            .map(|()| self.chains().remember(chain))
    }

    /// Stops, for good, every chain that contains this mandate or key, even one never seen before.
    pub fn revoke(&self, target: impl Into<Target>) -> Result<Revocation, Error> {
        let revocation = self.execute(&Revoke(target.into()))?;
        // The revocation stands whatever happens now, and later operations finish the stamping.
        self.execute(&CatchUp).ok();
        Ok(revocation)
    }

    /// Stops every chain that contains this mandate or key, until it is resumed.
    pub fn suspend(&self, target: impl Into<Target>) -> Result<Standing, Error> {
        self.execute(&Suspend { target: target.into(), suspended: true })
    }

    /// Lifts a suspension.
    pub fn resume(&self, target: impl Into<Target>) -> Result<Standing, Error> {
        self.execute(&Suspend { target: target.into(), suspended: false })
    }

    /// What a mandate's subtree has spent, and what it has left.
    pub fn balance(&self, mandate: MandateId) -> Result<Balance, Error> {
        self.execute(&GetBalance(mandate))
    }

    /// The known mandates under one, or else under every root, with their balances.
    pub fn tree(&self, top: Option<MandateId>) -> Result<Vec<Tree>, Error> {
        self.execute(&GetTree(top))
    }

    /// One reservation.
    pub fn reservation(&self, id: ReservationId) -> Result<Reservation, Error> {
        self.execute(&GetReservation(id))
    }

    /// The reservations that are dispatched or held, oldest first. Reconcile one with [`Ledger::settle`].
    pub fn unsettled(&self) -> Result<Vec<Reservation>, Error> {
        self.execute(&ListUnsettled)
    }

    /// A past decision, with the call's facts.
    pub fn explain(&self, decision: DecisionId) -> Result<Explanation, Error> {
        self.execute(&Explain(decision))
    }

    /// The latest `limit` events, oldest first, with the refusals that are kept apart from the log.
    pub fn events(&self, limit: usize) -> Result<Vec<Event>, Error> {
        Ok(latest(self.store()?.events(limit)?, self.execute(&ListRefusals)?, limit))
    }
}

pub(crate) fn latest(mut log: Vec<Event>, refusals: Vec<Event>, limit: usize) -> Vec<Event> {
    log.extend(refusals);
    log.sort_by_key(|event| event.at);
    log.split_off(log.len().saturating_sub(limit))
}
