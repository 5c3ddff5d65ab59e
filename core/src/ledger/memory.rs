//! A whole ledger in memory: [`Records`] for which everything is always loaded.

use super::event::LoggedDecision;
use super::record::Stored;
use super::{Changes, Event, List, Position, Record, RecordKey, Records, Scan, Unloaded};
use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;
use core::ops::Bound;
use hashbrown::HashMap;

/// Records, lists and the latest [`MemoryRecords::EVENTS_KEPT`] events.
#[derive(Debug, Default)]
pub struct MemoryRecords {
    records: HashMap<RecordKey, Record>,
    lists: HashMap<List, BTreeSet<Position>>,
    events: VecDeque<Record>,
}

impl MemoryRecords {
    /// Older events are dropped. No rule reads them.
    pub const EVENTS_KEPT: usize = 10_000;

    /// Writes one transaction's changes.
    pub fn apply(&mut self, changes: Changes) {
        for (key, record) in changes.records {
            match record {
                Some(record) => self.records.insert(key, record),
                None => self.records.remove(&key),
            };
        }
        for (list, position, listed) in changes.entries {
            let entries = self.lists.entry(list).or_default();
            if listed {
                entries.insert(position)
            } else {
                entries.remove(&position)
            };
        }
        for event in changes.events {
            if self.events.len() == Self::EVENTS_KEPT {
                self.events.pop_front();
            }
            self.events.push_back(Record::of_event(event));
        }
    }

    /// The latest `limit` events, oldest first.
    pub fn events(&self, limit: usize) -> Vec<Event> {
        let latest = self.events.iter().skip(self.events.len().saturating_sub(limit));
        latest.filter_map(event).cloned().collect()
    }
}

fn event(record: &Record) -> Option<&Event> {
    LoggedDecision::of(record).map(|logged| &logged.0)
}

impl Records for MemoryRecords {
    fn record(&self, key: &RecordKey) -> Result<Option<&Record>, Unloaded> {
        Ok(match key.decision_id() {
            None => self.records.get(key),
            id => {
                self.events.iter().rfind(|record| event(record).and_then(Event::decision_id) == id)
            }
        })
    }

    fn scan(&self, scan: &Scan) -> Result<Vec<Position>, Unloaded> {
        let Some(entries) = self.lists.get(&scan.list) else { return Ok(Vec::new()) };
        let rest =
            entries.range((scan.after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        Ok(rest
            .take_while(|position| position.at <= scan.through)
            .take(scan.limit as usize)
            .copied()
            .collect())
    }
}
