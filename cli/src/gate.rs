//! The commands of a gate: authorize, dispatch, settle.

use crate::arguments::Gate;
use crate::input::{self, STDIN};
use crate::report::{APPROVAL_REQUIRED, REFUSED, Report};
use crate::words;
use mandat::{Amount, Effect, Error, Ledger, Outcome, Reservation};

pub fn authorize(gate: &Gate) -> Result<Report, Error> {
    let call = input::bytes(STDIN)?;
    let decision = match gate.open() {
        Ok(ledger) => ledger.authorize_json(without_bom(&call)),
        Err(error) => Ledger::unreachable(error, false),
    };
    let status = match decision.effect {
        Effect::Allow => 0,
        Effect::Deny => REFUSED,
        Effect::ApprovalRequired => APPROVAL_REQUIRED,
    };
    Ok(Report::new(&decision, words::decision(&decision))?.status(status))
}

pub fn allocate(ledger: &Ledger) -> Result<Report, Error> {
    let balance = ledger.allocate(&input::text(STDIN)?)?;
    Report::new(&balance, &balance)
}

pub fn dispatch(ledger: &Ledger, reservation: &str) -> Result<Report, Error> {
    moved(&ledger.dispatch_json(reservation.parse()?, without_bom(&input::bytes(STDIN)?))?)
}

pub fn cancel(ledger: &Ledger, reservation: &str) -> Result<Report, Error> {
    moved(&ledger.cancel(reservation.parse()?)?)
}

pub fn settle(
    ledger: &Ledger,
    reservation: &str,
    outcome: &str,
    amount: Option<Amount>,
) -> Result<Report, Error> {
    moved(&ledger.settle(reservation.parse()?, Outcome::new(outcome, amount)?)?)
}

fn moved(reservation: &Reservation) -> Result<Report, Error> {
    Report::new(reservation, words::reservation(reservation))
}

/// Bytes that are not UTF-8 go to the ledger as they are, so that they too get a decision.
fn without_bom(call: &[u8]) -> &[u8] {
    call.strip_prefix("\u{feff}".as_bytes()).unwrap_or(call)
}
