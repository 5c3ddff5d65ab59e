//! What a gate asks of a ledger: authorize, dispatch, and then settle.

use crate::json::Value;
use crate::session::{Session, at_once};
use crate::world::World;
use crate::{
    Amount, Call, Decision, DecisionId, Denied, Error, Facts, Ledger, Outcome, Permit, Reservation,
    ReservationId, Usage, VerifiedCall,
};
use mandat_core::ledger::{Authorize, Begin, Cancel, Dispatch, IsTrusted, Settle};
use mandat_core::{ChainCache, Policy};
use std::sync::Arc;

/// Verifies a call under a policy. It runs again if that turns out to be out of date.
pub(crate) trait Verify:
    Fn(&dyn ChainCache, &Arc<Policy>) -> Result<VerifiedCall, Error> + Sync
{
}

impl<F: Fn(&dyn ChainCache, &Arc<Policy>) -> Result<VerifiedCall, Error> + Sync> Verify for F {}

/// Whether an allow is dispatched in the same transaction.
#[derive(Clone, Copy)]
pub(crate) enum Then {
    Wait,
    Dispatch,
}

impl Ledger {
    /// Decides a call and, if it is allowed, reserves its cost. Whatever fails, the answer is a denial.
    pub fn authorize(&self, call: &Call) -> Decision {
        at_once(self.session().decide(&verifier_of(call), Then::Wait))
    }

    /// [`Ledger::authorize`] for a call's JSON text.
    pub fn authorize_json(&self, call: impl AsRef<[u8]>) -> Decision {
        let call = Value::parse(call.as_ref());
        at_once(self.session().decide(&verifier(call.as_ref()), Then::Wait))
    }

    /// Checks an allowed call once more, directly before its side effect. It succeeds once, and
    /// a refusal releases the reservation.
    pub fn dispatch(&self, reservation: ReservationId, call: &Call) -> Result<Reservation, Error> {
        at_once(self.session().dispatch(reservation, &verifier_of(call)))
    }

    /// [`Ledger::dispatch`] for a call's JSON text.
    pub fn dispatch_json(
        &self,
        reservation: ReservationId,
        call: impl AsRef<[u8]>,
    ) -> Result<Reservation, Error> {
        let call = Value::parse(call.as_ref());
        at_once(self.session().dispatch(reservation, &verifier(call.as_ref())))
    }

    /// Authorizes and dispatches in one transaction, for a tool that is run at once.
    pub fn begin(&self, call: &Call) -> Result<Permit, Denied> {
        Permit::new(self, at_once(self.session().decide(&verifier_of(call), Then::Dispatch)))
    }

    /// Releases a reservation that was never dispatched.
    pub fn cancel(&self, reservation: ReservationId) -> Result<Reservation, Error> {
        self.execute(&Cancel { id: reservation, actor: self.actor() })
    }

    /// Records what became of a dispatched or held call. Repeating it changes nothing.
    pub fn settle(
        &self,
        reservation: ReservationId,
        outcome: Outcome,
    ) -> Result<Reservation, Error> {
        self.execute(&self.settlement(reservation, outcome, Usage::new()))
    }

    /// Settles a call as committed, with what it really took from named meters.
    pub fn commit(
        &self,
        reservation: ReservationId,
        amount: Option<Amount>,
        usage: Usage,
    ) -> Result<Reservation, Error> {
        self.execute(&self.settlement(reservation, Outcome::Committed(amount), usage))
    }

    /// `own` facts, with those that the policy's catalog derives for this tool.
    pub fn facts(&self, action: &str, args: &Value, own: Facts) -> Result<Facts, Error> {
        at_once(self.session().current_policy())?.complete(action, args, own)
    }

    /// The denial that a gate gives when it cannot even open its ledger.
    pub fn unreachable(error: Error, observed: bool) -> Decision {
        unrecorded(&World::system(), None, error, observed)
    }

    pub(crate) fn settlement(&self, id: ReservationId, outcome: Outcome, usage: Usage) -> Settle {
        Settle { id, outcome, usage, actor: self.actor() }
    }
}

pub(crate) fn verifier<'a>(call: Result<&'a Value<'a>, &'a Error>) -> impl Verify {
    move |cache: &dyn ChainCache, policy: &Arc<Policy>| {
        VerifiedCall::from_value(call.map_err(Error::clone)?, cache, policy)
    }
}

fn verifier_of(call: &Call) -> impl Verify {
    |cache: &dyn ChainCache, policy: &Arc<Policy>| call.verify(cache, policy)
}

impl Session<'_> {
    pub async fn decide(self, verify: &impl Verify, then: Then) -> Decision {
        let (ledger, mut changes) = (self.ledger, 0);
        loop {
            let policy = self.known_policy().await;
            let authorize = Authorize {
                call: self.verified(verify, &policy).await,
                policy,
                audience: ledger.shared_audience().clone(),
                observed: ledger.is_observing(),
            };
            let outcome = match then {
                Then::Wait => self.run(&authorize).await,
                Then::Dispatch => self.run(&Begin(&authorize)).await,
            };
            if outcome.is_err() && self.policy_changed(outcome.as_ref().err(), &mut changes).await {
                continue;
            }
            let call = authorize.call.as_ref().ok();
            let decision = outcome
                .unwrap_or_else(|error| unrecorded(&ledger.world, call, error, authorize.observed));
            if let Some(call) = call.filter(|_| decision.chain_is_trusted()) {
                ledger.chains().remember(call.chain());
            }
            return decision;
        }
    }

    pub async fn dispatch(
        self,
        id: ReservationId,
        verify: &impl Verify,
    ) -> Result<Reservation, Error> {
        let mut changes = 0;
        loop {
            let call = self.verified(verify, &self.known_policy().await).await;
            let outcome = self
                .run(&Dispatch { id, call, audience: self.ledger.shared_audience().clone() })
                .await;
            if !self.policy_changed(outcome.as_ref().err(), &mut changes).await {
                return outcome?;
            }
        }
    }

    async fn verified(
        self,
        verify: &impl Verify,
        policy: &Arc<Policy>,
    ) -> Result<VerifiedCall, Error> {
        let mut call = verify(self.ledger.chains(), policy);
        if let Ok(first) = &call
            && first.awaits_trust()
            && self.run(&IsTrusted(first.chain().root().signer())).await?
        {
            self.ledger.chains().remember(first.chain());
            call = verify(first.chain(), policy);
        }
        if let Ok(call) = &mut call {
            self.resolve(call).await;
        }
        call
    }
}

fn unrecorded(
    world: &World,
    call: Option<&VerifiedCall>,
    error: Error,
    observed: bool,
) -> Decision {
    let stamp = world.stamp();
    Decision::unrecorded(DecisionId::new(stamp.now, stamp.nonce), call, error, stamp.now, observed)
}
