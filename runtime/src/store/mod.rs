//! Stores. A store persists what the core tells it to, and holds no rule.

#[cfg(feature = "sqlite")]
mod connection;
#[cfg_attr(target_family = "wasm", path = "memory_wasm.rs")]
mod memory;
#[cfg(feature = "sqlite")]
#[cfg_attr(not(target_os = "linux"), path = "presence_elsewhere.rs")]
mod presence;
mod running;
#[cfg(feature = "sqlite")]
mod schema;
#[cfg(feature = "sqlite")]
mod sqlite;

pub(crate) use memory::MemoryStore;
pub(crate) use running::Running;
#[cfg(feature = "sqlite")]
pub(crate) use sqlite::SqliteStore;

pub use mandat_core::ledger::{Changes, Loaded, MemoryRecords, Query, Records, Round};

use crate::{Error, LogEntry, Reason};

/// Somewhere to keep a ledger.
pub trait Store: Send + Sync {
    /// Runs one transaction, isolated from all others: loads the job's plan, has it decide, loads
    /// more for as long as it asks, applies its changes and commits. After an error or a panic,
    /// nothing is written.
    fn transact(&self, job: &mut dyn Job) -> Result<(), Error>;

    /// The first `limit` events after the one numbered `after`, chained by [`crate::LogHead::after`].
    fn log(&self, after: u64, limit: usize) -> Result<Vec<LogEntry>, Error>;
}

/// One transaction's worth of an operation.
pub trait Job {
    /// Whether it may change anything.
    fn writes(&self) -> bool;
    /// What to load first. A store that has everything at hand need not ask.
    fn plan(&mut self) -> Vec<Query>;
    /// Runs the rules on what is loaded.
    fn decide(&mut self, records: &dyn Records) -> Result<Round, Error>;
}

pub(crate) fn unavailable(message: impl Into<String>) -> Error {
    Error::new(Reason::LedgerUnavailable, message)
}
