//! The memory ledger in wasm, where there is one thread and a panic is a trap that unwinds nothing.
//!
//! No lock is held while the rules run, so a trap in them cannot leave the ledger locked. It only
//! leaks a reference to the records, which the next write then copies once.

use super::{Job, Round, Store, unavailable};
use crate::{Error, LogEntry};
use mandat_core::ledger::MemoryRecords;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) struct MemoryStore(Mutex<Arc<MemoryRecords>>);

impl MemoryStore {
    pub fn new() -> Self {
        MemoryStore(Mutex::default())
    }

    fn lock(&self) -> MutexGuard<'_, Arc<MemoryRecords>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn transact(&self, job: &mut dyn Job) -> Result<(), Error> {
        let records = self.lock().clone();
        let Round::Apply(changes) = job.decide(&*records)? else {
            return Err(unavailable("the memory ledger has nothing more to load"));
        };
        drop(records);
        Arc::make_mut(&mut self.lock()).apply(changes);
        Ok(())
    }

    fn log(&self, after: u64, limit: usize) -> Result<Vec<LogEntry>, Error> {
        Arc::make_mut(&mut self.lock()).log(after, limit)
    }
}
