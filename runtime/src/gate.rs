//! What a gate asks of a ledger: authorize, dispatch, and then settle.

use crate::world::World;
use crate::{
    Call, Decision, DecisionId, Denied, Error, Ledger, Outcome, Permit, Reservation, ReservationId,
    VerifiedCall,
};
use mandat_core::ledger::{Authorize, Begin, Cancel, Dispatch, Settle};

impl Ledger {
    /// Decides a call and, if it is allowed, reserves its cost. Whatever fails, the answer is a denial.
    pub fn authorize(&self, call: &Call) -> Decision {
        self.authorize_verified(call.verify(self.chains()))
    }

    /// [`Ledger::authorize`] for a call's JSON text.
    pub fn authorize_json(&self, call: impl AsRef<[u8]>) -> Decision {
        self.authorize_verified(VerifiedCall::from_json(call.as_ref(), self.chains()))
    }

    /// Checks an allowed call once more, directly before its side effect. It succeeds once, and
    /// a refusal releases the reservation.
    pub fn dispatch(&self, reservation: ReservationId, call: &Call) -> Result<Reservation, Error> {
        self.dispatch_verified(reservation, call.verify(self.chains()))
    }

    /// [`Ledger::dispatch`] for a call's JSON text.
    pub fn dispatch_json(
        &self,
        reservation: ReservationId,
        call: impl AsRef<[u8]>,
    ) -> Result<Reservation, Error> {
        self.dispatch_verified(reservation, VerifiedCall::from_json(call.as_ref(), self.chains()))
    }

    /// Authorizes and dispatches in one transaction, for a tool that is run at once.
    pub fn begin(&self, call: &Call) -> Result<Permit, Denied> {
        self.begin_verified(call.verify(self.chains()))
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
        self.execute(&Settle { id: reservation, outcome, actor: self.actor() })
    }

    /// The denial that a gate gives when it cannot even open its ledger.
    pub fn unreachable(error: Error) -> Decision {
        unrecorded(&World::system(), None, error)
    }

    /// The operation that decides a call at this gate.
    pub(crate) fn authorization(&self, call: Result<VerifiedCall, Error>) -> Authorize {
        Authorize { call, audience: self.shared_audience().clone() }
    }

    pub(crate) fn authorize_verified(&self, call: Result<VerifiedCall, Error>) -> Decision {
        let operation = self.authorization(call);
        self.decided(self.execute(&operation), &operation.call)
    }

    pub(crate) fn begin_verified(
        &self,
        call: Result<VerifiedCall, Error>,
    ) -> Result<Permit, Denied> {
        let operation = Begin(self.authorization(call));
        Permit::new(self, self.decided(self.execute(&operation), &operation.0.call))
    }

    fn dispatch_verified(
        &self,
        id: ReservationId,
        call: Result<VerifiedCall, Error>,
    ) -> Result<Reservation, Error> {
        self.execute(&Dispatch { id, call, audience: self.shared_audience().clone() })?
    }

    /// The decision that came of an operation, or else the denial for its failure.
    pub(crate) fn decided(
        &self,
        outcome: Result<Decision, Error>,
        call: &Result<VerifiedCall, Error>,
    ) -> Decision {
        let decision =
            outcome.unwrap_or_else(|error| unrecorded(&self.world, call.as_ref().ok(), error));
        if let Ok(call) = call
            && decision.chain_is_trusted()
        {
            self.chains().remember(call.chain());
        }
        decision
    }
}

fn unrecorded(world: &World, call: Option<&VerifiedCall>, error: Error) -> Decision {
    let stamp = world.stamp();
    Decision::refusing(DecisionId::new(stamp.now, stamp.nonce), call, error, stamp.now)
}
