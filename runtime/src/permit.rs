//! The two ends of [`Ledger::begin`]: leave to run the tool, or a denial.

use crate::{Amount, Decision, Error, Ledger, Outcome, Reservation, ReservationId};
use std::{fmt, ops::Deref};

/// A dispatched call. If it is dropped unsettled, by a panic, a cancelled future or an early
/// return, the call is held for reconciliation.
#[derive(Debug)]
#[must_use = "run the tool, and then commit or release"]
pub struct Permit {
    ledger: Ledger,
    settled: bool,
    reservation: ReservationId,
}

impl Permit {
    pub(crate) fn new(ledger: &Ledger, decision: Decision) -> Result<Permit, Denied> {
        match decision.reservation {
            Some(reservation) => Ok(Permit { ledger: ledger.clone(), settled: false, reservation }),
            None => Err(Denied::new(decision)),
        }
    }

    /// The reservation's id, which a tool can give to its provider as an idempotency key.
    pub fn reservation(&self) -> ReservationId {
        self.reservation
    }

    /// The call took effect, for `amount` or else for the amount that was reserved.
    pub fn commit(self, amount: Option<Amount>) -> Result<Reservation, Error> {
        self.settle(Outcome::Committed(amount))
    }

    /// The call certainly did nothing.
    pub fn release(self) -> Result<Reservation, Error> {
        self.settle(Outcome::Released)
    }

    /// Records any outcome. If that fails, the reservation stays dispatched and keeps its capacity.
    pub fn settle(mut self, outcome: Outcome) -> Result<Reservation, Error> {
        self.settled = true;
        self.ledger.settle(self.reservation, outcome)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if !self.settled {
            // If this fails, the reservation stays dispatched, which is as safe and is listed too.
            self.ledger.settle(self.reservation, Outcome::Held).ok();
        }
    }
}

/// A call that did not run. It gives the operator's view of the [`Decision`], and its text, in
/// `Debug` too, is the public one, which is safe to show to an agent.
#[derive(Clone)]
pub struct Denied(Box<Decision>);

impl Denied {
    pub(crate) fn new(decision: Decision) -> Denied {
        Denied(Box::new(decision))
    }

    /// The operator's view.
    pub fn into_decision(self) -> Decision {
        *self.0
    }
}

impl Deref for Denied {
    type Target = Decision;

    fn deref(&self) -> &Decision {
        &self.0
    }
}

impl fmt::Display for Denied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.public().fmt(f)
    }
}

impl fmt::Debug for Denied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Denied({self})")
    }
}

impl std::error::Error for Denied {}
