//! The ledger's rules, with no storage. Every [`Operation`] runs as **plan, load, decide, apply**:
//!
//! 1. [`Task::plan`] names the records that it expects to need;
//! 2. the store loads them, inside a transaction, into [`Records`];
//! 3. [`Task::decide`] returns the [`Changes`], or names more records and is run again;
//! 4. the store applies the changes and commits.
//!
//! So a store only persists, it may be asynchronous, and no signature is checked under its lock.

mod account;
mod allocation;
mod approvals;
mod authorize;
mod balance;
mod capacity;
mod cascade;
mod dispatch;
mod event;
mod index;
mod memory;
mod nonces;
mod record;
mod refusals;
mod reservation;
mod retries;
mod settlement;
mod snapshot;
mod standing;
mod task;
mod transaction;
mod tree_text;
mod trust;
mod upkeep;

pub use allocation::Allocate;
pub use authorize::{Authorize, Begin};
pub use balance::{Balance, GetBalance, GetTree, MeterBalance, Status, Tree};
pub use dispatch::Dispatch;
pub use event::{Event, EventKind, Explain, Explanation};
pub use index::{List, Position, Scan};
pub use memory::MemoryRecords;
pub use record::{Record, RecordKey};
pub use refusals::ListRefusals;
pub use reservation::{Outcome, Release, Reservation, State};
pub use settlement::{Actor, Cancel, GetReservation, ListUnsettled, Settle};
pub use snapshot::Snapshot;
pub use standing::{Revocation, Revoke, Standing, Suspend, Target};
pub use task::{Changes, Context, Operation, Query, Records, Round, Task, Unloaded};
pub use transaction::{Halt, Transaction};
pub use trust::{Create, Identify, ListRoots, RegisterAgent, SetTrust, ledger_id, test_ledger_id};
pub use upkeep::CatchUp;
