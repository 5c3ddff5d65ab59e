//! The rules of a decision and of the ledger, as a gate and an operator meet them.

#![cfg(feature = "sqlite")]

mod allocation;
mod approvals;
mod attacks;
mod clock;
mod delegate_only;
mod facts;
mod forger;
mod guard;
mod histories;
mod key_files;
mod model;
mod narrowing;
mod reservations;
mod retries;
mod revocation;
mod scene;
mod sqlite;
mod stages;
mod storage;
mod subsumption;
