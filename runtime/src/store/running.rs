//! An operation with the time and the randomness that it needs, as a store sees it.

use super::{Job, Query, Records, Round};
use crate::{Error, Ledger, Time};
use mandat_core::ledger::{Context, Operation, Task};

pub(crate) struct Running<'a, O: Operation> {
    task: Task<&'a O>,
    ledger: &'a Ledger,
    /// Read when the store first calls, so that waiting for a lock cannot outlast an expiry.
    now: Option<Time>,
    random: [[u8; 16]; 2],
    is_optional: bool,
}

impl<'a, O: Operation> Running<'a, O> {
    pub fn new(operation: &'a O, ledger: &'a Ledger) -> Self {
        let is_concurrent = ledger.store().is_ok_and(|store| store.is_concurrent());
        Running {
            task: Task::new(operation, !is_concurrent),
            is_optional: false,
            ledger,
            now: None,
            random: ledger.world.ids(),
        }
    }

    pub fn optional(self) -> Self {
        Running { is_optional: true, ..self }
    }

    /// To be called after each commit. Until it gives the answer, run another transaction.
    pub fn committed(&mut self) -> Option<O::Output> {
        self.now = None;
        self.task.committed()
    }

    fn now(&mut self) -> Time {
        *self.now.get_or_insert_with(|| self.ledger.now())
    }
}

impl<O: Operation> Job for Running<'_, O> {
    fn writes(&self) -> bool {
        self.task.writes()
    }

    fn is_optional(&self) -> bool {
        self.is_optional
    }

    fn plan(&mut self) -> Vec<Query> {
        self.now = None;
        let now = self.now();
        self.task.plan(now)
    }

    fn decide(&mut self, records: &dyn Records) -> Result<Round, Error> {
        let from_snapshot = self.ledger.snapshot_signers().is_some();
        let context = Context {
            ledger: self.ledger.id(),
            from_snapshot,
            now: self.now(),
            random: self.random,
        };
        self.task.decide(records, context)
    }
}
