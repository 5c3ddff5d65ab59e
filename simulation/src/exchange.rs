//! One operation at one gate: a fault may strike it, and the model judges what came of it.

use crate::episode::Episode;
use crate::gate::Gate;
use crate::model::{Codes, Model};
use crate::store::{Fault, Journal};
use anyhow::{Context, Result, ensure};
use mandat::{Error, Event, EventKind, Issue, Reason, Release};

/// What came of an operation.
pub struct Exchange<T, V> {
    /// The gate's answer, if it got one and that was a yes.
    pub heard: Option<T>,
    /// What the model made of it, unless a fault kept it from happening.
    pub verdict: Option<V>,
    pub events: Vec<Event>,
}

/// A no, from an error or from a decision.
pub struct Refusal(pub Vec<Issue>);

impl From<Error> for Refusal {
    fn from(error: Error) -> Refusal {
        Refusal(error.into_issues())
    }
}

impl Episode<'_> {
    /// If the answer is lost, the events that the store committed stand in for it. They are only a
    /// claim: the model judges it like any answer, and the audit then finds whatever was written
    /// without an event, or announced and not written.
    pub fn ask<T, V, E: Into<Refusal>>(
        &mut self,
        gate: usize,
        (step, detail): (&'static str, String),
        operation: impl FnOnce(&mut Gate) -> Result<T, E>,
        judge: impl FnOnce(&mut Model, Codes) -> Result<V>,
    ) -> Result<Exchange<T, V>> {
        let (fault, now) = (self.draw_fault(), self.gates[gate].now());
        self.say(format!("gate {gate} at {now}: {step} {detail}"));
        let (answer, Journal { struck, events, transactions }) =
            self.disk.watch(fault, || operation(&mut self.gates[gate]));
        self.operations += 1;
        self.model.set_time(now);

        let (heard, Refusal(issues)) = match answer {
            Ok(heard) => (Some(heard), Refusal(Vec::new())),
            Err(refusal) => (None, refusal.into()),
        };
        let mut reasons = Vec::from_iter(issues.iter().map(|issue| issue.reason));
        reasons.dedup();
        let is_lost = reasons.contains(&Reason::LedgerUnavailable);
        ensure!(!is_lost || struck.is_some(), "with no fault, {}", issues[0].message);
        let first_own = events.iter().position(is_own);
        let reasons = if is_lost { first_own.map(|_| claimed(&events)) } else { Some(reasons) };
        let codes = reasons.map(|all| Vec::from_iter(all.into_iter().map(Reason::as_str)));
        self.note(step, codes.as_deref(), struck, is_lost);

        if transactions > 1 {
            self.coverage.count("several transactions", step);
        }

        let (before, after) = events.split_at(first_own.unwrap_or(events.len()));
        self.lapse(before)?;
        let verdict = codes.map(|codes| judge(&mut self.model, &codes)).transpose()?;
        self.lapse(after)?;

        let crashed = struck.is_some_and(|fault| fault.crashes);
        if crashed {
            self.restart(gate)?;
        }
        Ok(Exchange { heard: heard.filter(|_| !crashed), verdict, events })
    }

    fn draw_fault(&mut self) -> Option<Fault> {
        // Few operations take more than one transaction, so most faults lie in wait for those.
        let transaction = [0, 1, 1, 1, 2][self.rng.usize(..5)];
        let fault = Fault { transaction, commits: self.chance(60), crashes: self.chance(40) };
        self.chance(self.fault_rate).then_some(fault)
    }

    /// When upkeep happens is the ledger's choice, but the model must find each piece of it due.
    fn lapse(&mut self, events: &[Event]) -> Result<()> {
        for event in events {
            match event.kind {
                EventKind::ReservationMoved { reservation, .. } if !is_own(event) => {
                    let index = self.reservation_of(reservation)?;
                    self.say(format!("    reservation {index} expires"));
                    self.coverage.count("lapse", "reservation");
                    self.model.expire(index)?;
                }
                EventKind::AllocationReturned { mandate, .. } => {
                    let account = self.account_of(mandate).context("an allocation returned")?;
                    self.say(format!("    account {account} gives its allocation back"));
                    self.coverage.count("lapse", "allocation");
                    self.model.give_back(account)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn note(&mut self, step: &'static str, codes: Option<Codes>, fault: Option<Fault>, lost: bool) {
        let answer = codes.map(|codes| if codes.is_empty() { &["yes"] } else { codes });
        answer.into_iter().flatten().for_each(|code| self.coverage.count(step, code));
        let answer = answer.map_or("no effect".into(), |codes| codes.join(", "));
        let Some(fault) = fault else { return self.say(format!("    {answer}")) };
        let kind = match fault {
            Fault { crashes: true, transaction: 0, .. } => "crash in a transaction",
            Fault { crashes: true, .. } => "crash in a later transaction",
            Fault { commits: true, .. } => "answer lost",
            Fault { .. } => "failed before its commit",
        };
        self.coverage.count("fault", kind);
        if lost && codes.is_some_and(<[_]>::is_empty) {
            self.coverage.count("fault", "an effect went unheard");
        }
        self.say(format!("    {answer}, with {fault:?}"));
    }
}

/// Whether an event comes from the operation itself, and not from upkeep.
fn is_own(event: &Event) -> bool {
    match &event.kind {
        EventKind::ReservationMoved { released_by, .. } => *released_by != Some(Release::Expiry),
        EventKind::AllocationReturned { .. } => false,
        EventKind::Revoked(revocation) => revocation.target == revocation.origin,
        _ => true,
    }
}

fn claimed(events: &[Event]) -> Vec<Reason> {
    let reasons = |event: &Event| match &event.kind {
        EventKind::Decided { decision, .. } => decision.reason_codes.clone(),
        EventKind::ReservationMoved { refused_for, .. } => refused_for.clone(),
        _ => Vec::new(),
    };
    events.iter().flat_map(reasons).collect()
}
