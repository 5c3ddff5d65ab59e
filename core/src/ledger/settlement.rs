//! What gates and operators do with reservations after the decision, apart from dispatch.

use super::record::Stored;
use super::reservation::{Move, find, make};
use super::{Halt, List, Operation, Outcome, Query, Reservation, Transaction};
use crate::{Error, ReservationId, Usage};
use alloc::{sync::Arc, vec::Vec};

/// Who moves a reservation.
#[derive(Clone, Debug)]
pub enum Actor {
    /// May move any.
    Operator,
    /// May move only those of this audience.
    Gate(Arc<str>),
}

fn make_as(
    transaction: &mut Transaction,
    actor: &Actor,
    id: ReservationId,
    step: Move,
) -> Result<Reservation, Halt> {
    if let Actor::Gate(audience) = actor {
        find(transaction, id)?.check_audience(audience)?;
    }
    make(transaction, id, step)
}

/// Releases a reservation that was never dispatched.
pub struct Cancel {
    /// The reservation.
    pub id: ReservationId,
    /// Who asks.
    pub actor: Actor,
}

impl Operation for Cancel {
    type Output = Reservation;

    fn works_from_snapshot(&self) -> bool {
        true
    }

    fn plan(&self, queries: &mut Vec<Query>) {
        queries.push(Query::Record(Reservation::key(self.id)));
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<Reservation, Halt> {
        make_as(transaction, &self.actor, self.id, Move::Cancel)
    }
}

/// Records what became of a dispatched call. Revocation does not stop this.
pub struct Settle {
    /// The reservation.
    pub id: ReservationId,
    /// What became of it.
    pub outcome: Outcome,
    /// For a commit: what it really took from named meters, where that is not what was reserved.
    pub usage: Usage,
    /// Who says so.
    pub actor: Actor,
}

impl Operation for Settle {
    type Output = Reservation;

    fn works_from_snapshot(&self) -> bool {
        true
    }

    fn plan(&self, queries: &mut Vec<Query>) {
        queries.push(Query::Record(Reservation::key(self.id)));
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<Reservation, Halt> {
        if !self.usage.is_empty() && !matches!(self.outcome, Outcome::Committed(_)) {
            return Err(Error::malformed("goes only with committed: leave it out")
                .under("usage")
                .into());
        }
        make_as(transaction, &self.actor, self.id, Move::Settle(self.outcome, self.usage.clone()))
    }
}

/// Reads one reservation.
pub struct GetReservation(pub ReservationId);

impl Operation for GetReservation {
    type Output = Reservation;

    fn writes(&self) -> bool {
        false
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<Reservation, Halt> {
        transaction.require_caught_up()?;
        find(transaction, self.0).cloned()
    }
}

/// Lists the dispatched and held reservations, oldest first.
pub struct ListUnsettled;

impl Operation for ListUnsettled {
    type Output = Vec<Reservation>;

    fn writes(&self) -> bool {
        false
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<Vec<Reservation>, Halt> {
        transaction.listed(List::Unsettled)
    }
}
