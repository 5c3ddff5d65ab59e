//! The records that transactions have lately fought over. Those that will need one queue for it
//! from the start, rather than work out an answer that is likely to be thrown away.

use super::commit::Locks;
use super::load::Reads;
use crate::store::{Changes, Query};
use mandat_core::ledger::RecordKey;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const REMEMBERED: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Contention(Mutex<HashMap<RecordKey, Instant>>);

impl Contention {
    /// After a conflict: the records that were there, and were to be changed.
    pub fn note(&self, reads: &Reads, changes: &Changes) {
        let (mut keys, now) = (self.keys(), Instant::now());
        keys.retain(|_, until| *until > now);
        let changed = changes.records.keys().filter(|key| reads.versions.contains_key(key));
        keys.extend(changed.map(|key| (*key, now + REMEMBERED)));
    }

    pub fn locks_for(&self, plan: &[Query]) -> Option<Locks> {
        let (keys, now, mut locks) = (self.keys(), Instant::now(), None);
        for query in plan {
            if let Query::Record(key) = query
                && keys.get(key).is_some_and(|until| *until > now)
            {
                locks.get_or_insert_with(Locks::new).add(key.to_string(), true);
            }
        }
        locks
    }

    fn keys(&self) -> MutexGuard<'_, HashMap<RecordKey, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
