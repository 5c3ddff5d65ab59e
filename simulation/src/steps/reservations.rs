//! Calls after their decision: dispatch, the tool, settling and reconciling.

use super::calls::amount;
use super::terms::METERS;
use crate::audit::total;
use crate::episode::Episode;
use crate::gate::Gate;
use crate::model::{EUROS, Reservation, State, TOKENS};
use crate::supplier::Order;
use anyhow::{Result, ensure};
use mandat::{Outcome, ReservationId, Time, Total, Usage};

/// What the ledger calls one of the model's reservations.
pub struct Ticket {
    pub id: ReservationId,
    pub proof: usize,
}

impl Episode<'_> {
    pub(super) fn dispatch(&mut self) -> Result<()> {
        let Some(index) = self.reservation(|it| it.state == State::Reserved) else { return Ok(()) };
        let Ticket { id, mut proof } = self.tickets[index];
        if self.chance(5) {
            proof = self.rng.usize(..self.sent.len());
        }
        let (call, signed) = (self.model.proofs[proof].call, self.sent[proof].call.clone());
        let gate = self.gate_for(self.model.reservations[index].call.audience);
        let audience = self.gates[gate].audience;
        let exchange = self.ask(
            gate,
            ("dispatch", format!("reservation {index} with proof {proof}")),
            |gate| gate.ledger.dispatch(id, &signed),
            |model, codes| model.dispatch(index, call, audience, codes),
        )?;
        exchange.heard.map_or(Ok(()), |_| self.run_tool(gate, index))
    }

    /// For a gate that has heard its dispatch succeed.
    pub(super) fn run_tool(&mut self, gate: usize, index: usize) -> Result<()> {
        if self.chance(5) {
            self.say(format!("    gate {gate} crashes before the tool"));
            self.coverage.count("fault", "crash before the tool");
            return self.restart(gate);
        }
        let Reservation { call, ref path, .. } = self.model.reservations[index];
        let (attempt, mut bill) = (call.idempotency_key.map(|key| (path[0], key)), call.wants);
        for meter in [EUROS, TOKENS] {
            bill[meter] = match self.rng.u8(..20) {
                0..=4 => self.rng.i64(..).rem_euclid(bill[meter] + 1),
                5..=6 => bill[meter] + self.rng.i64(1..20),
                7 => bill[meter] + self.rng.i64(20..400),
                _ => bill[meter],
            };
        }
        let bill = self.chance(85).then_some(bill);
        self.say(format!("    the supplier bills {bill:?}"));
        self.supplier.take(Order { reservation: self.tickets[index].id, attempt, bill })
    }

    pub(super) fn cancel(&mut self) -> Result<()> {
        let Some(index) = self.reservation(|it| it.state == State::Reserved) else { return Ok(()) };
        let gate = self.gate_for(self.model.reservations[index].call.audience);
        self.report("cancel", gate, index, State::Cancelled)
    }

    pub(super) fn settle(&mut self) -> Result<()> {
        let Some(index) = self.reservation(|it| it.state == State::Dispatched) else {
            return Ok(());
        };
        let it = &self.model.reservations[index];
        let (audience, is_open, wants) = (it.call.audience, it.is_unsettled(), it.call.wants);
        let holder = self.gates.iter().position(|gate| gate.permits.contains_key(&index));
        let gate = holder.unwrap_or_else(|| self.gate_for(audience));
        // A gate tells the truth while it matters. At other times the ledger must refuse the rest.
        let to = match self.rng.u8(..8) {
            0..=1 => State::Held,
            2 if !is_open => State::Released,
            3 if !is_open => State::Committed(wants),
            _ => self.truth(index),
        };
        self.report("settle", gate, index, to)
    }

    pub(super) fn reconcile_one(&mut self) -> Result<()> {
        self.reservation(Reservation::is_unsettled).map_or(Ok(()), |index| self.reconcile(index))
    }

    /// Lets everything end and reconciles what the ledger lists. Then no capacity may be left
    /// reserved or set aside, and the ledger must have spent what the supplier has billed.
    pub fn wind_up(&mut self) -> Result<()> {
        self.say("a day passes, with no more faults".into());
        self.fault_rate = 0;
        self.restart(0)?;
        self.gates[0].clock.set(Time(self.now + 24 * 60 * 60));
        let list = |gate: &mut Gate| gate.ledger.unsettled();
        let listed = self.ask(0, ("list", "the unsettled".into()), list, |_, _| Ok(()))?.heard;
        for unsettled in listed.unwrap_or_default() {
            self.reconcile(self.reservation_of(unsettled.id)?)?;
        }
        let mut spent = Total::ZERO;
        for root in self.audit()? {
            let meters = [root.balance.budget, root.balance.uses];
            let is_free = meters.iter().all(|it| [it.reserved, it.set_aside] == [Total::ZERO; 2]);
            ensure!(is_free, "capacity is never given back: {meters:?}");
            spent = spent + root.balance.budget.spent;
        }
        let billed = self.supplier.euros_billed();
        ensure!(
            spent == total(billed),
            "the ledger spent {spent}, and the supplier billed {billed}"
        );
        Ok(())
    }

    /// An operator asks the supplier what happened.
    fn reconcile(&mut self, index: usize) -> Result<()> {
        self.report("reconcile", 0, index, self.truth(index))
    }

    fn truth(&self, index: usize) -> State {
        self.supplier.bill(self.tickets[index].id).map_or(State::Released, State::Committed)
    }

    fn reservation(&mut self, wanted: impl Fn(&Reservation) -> bool) -> Option<usize> {
        self.pick(self.tickets.len(), |it, index| wanted(&it.model.reservations[index]))
    }

    fn report(&mut self, step: &'static str, gate: usize, index: usize, to: State) -> Result<()> {
        let (id, audience) = (self.tickets[index].id, self.gates[gate].audience);
        let Reservation { call, state: before, .. } = self.model.reservations[index];
        let operation = |gate: &mut Gate| {
            let outcome = match to {
                State::Cancelled => return gate.ledger.cancel(id).map(drop),
                State::Committed(took) => {
                    let euros = (took[EUROS] != call.wants[EUROS]).then(|| amount(took[EUROS]));
                    let usage = Usage::new().with(METERS[TOKENS], amount(took[TOKENS]));
                    return match gate.permits.remove(&index) {
                        Some(permit) => permit.commit_with(euros, usage),
                        None => gate.ledger.commit(id, euros, usage).map(drop),
                    };
                }
                State::Held => Outcome::Held,
                _ => Outcome::Released,
            };
            match gate.permits.remove(&index) {
                Some(permit) => permit.settle(outcome),
                None => gate.ledger.settle(id, outcome).map(drop),
            }
        };
        let what = (step, format!("reservation {index} as {to:?}"));
        self.ask(gate, what, operation, |model, codes| model.settle(index, to, audience, codes))?;

        let outcome = match self.model.reservations[index].state {
            after if after == before => return Ok(()),
            State::Committed(took) if took[EUROS] > call.wants[EUROS] => "overrun",
            State::Committed(took) if took[EUROS] < call.wants[EUROS] => "for less",
            State::Committed(_) => "as reserved",
            State::Held => "held",
            _ => "released",
        };
        self.coverage.count("outcome", outcome);
        Ok(())
    }
}
