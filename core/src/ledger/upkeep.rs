//! What the passing of time does to a ledger. There is no background thread: every writing
//! transaction does a bounded share, which is more than it adds.

use super::record::{Table, damaged};
use super::{
    Halt, List, Operation, Query, Scan, SetTrust, Transaction, allocation, cascade, nonces,
    requests, reservation,
};
use crate::{Digest, MandateId, PublicKey, ReservationId, Time};
use alloc::vec::Vec;

/// Items of each list that an ordinary transaction deals with.
pub(super) const ROUTINE_BATCH: u32 = 8;
/// The same, for a transaction that does nothing else.
pub(super) const CATCH_UP_BATCH: u32 = 64;

/// Finishes all upkeep that is due, such as the cascade of a revocation.
pub struct CatchUp;

impl Operation for CatchUp {
    type Output = ();

    fn writes(&self) -> bool {
        false
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<(), Halt> {
        transaction.require_caught_up()
    }
}

pub(super) fn plan(now: Time, batch: u32, queries: &mut Vec<Query>) {
    queries.extend(
        [List::Deadlines, List::Forgettable].map(|list| Query::Scan(Scan::due(list, now, batch))),
    );
}

/// Does one batch, and says whether deadlines may still be due.
pub(super) fn run(transaction: &mut Transaction, batch: u32) -> Result<bool, Halt> {
    let due = transaction.scan(Scan::due(List::Deadlines, transaction.now(), batch))?;
    transaction.behind = Some(due.len() == batch as usize);
    transaction.each(due, |transaction, entry| match entry.key.table {
        Table::Reservation => reservation::expire(transaction, ReservationId(entry.key.bytes())),
        Table::KnownMandate => {
            allocation::expire(transaction, MandateId(Digest(entry.key.bytes())), entry.at)
        }
        Table::Request => requests::forget(transaction, entry.key),
        Table::TrustedRoot => {
            SetTrust { key: PublicKey(entry.key.bytes()), trusted: false }.decide(transaction)
        }
        Table::Cascade => cascade::advance(transaction, entry.key, batch),
        _ => Err(damaged(format_args!("{} cannot have a deadline", entry.key)).into()),
    })?;
    nonces::forget(transaction, batch)?;
    Ok(transaction.behind == Some(true))
}
