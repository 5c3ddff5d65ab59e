//! The store that all gates share, and each gate's unreliable connection to it.

use crate::Flaw;
use fastrand::Rng;
use mandat::store::{Changes, Job, Loaded, MemoryRecords, Query, Records, Round, Store};
use mandat::{Error, Event, LogEntry, Reason};
use mandat_core::ledger::{Record, RecordKey};
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// An operation that takes more than this many transactions will never end.
const ENDLESS: usize = 200;

/// What goes wrong in one transaction of an operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    /// Which one, from 0.
    pub transaction: usize,
    /// Whether it commits all the same, so that only the answer is lost.
    pub commits: bool,
    /// Whether the gate dies there.
    pub crashes: bool,
}

/// What the store saw of one operation.
#[derive(Default)]
pub struct Journal {
    pub transactions: usize,
    pub struck: Option<Fault>,
    /// Those that were committed.
    pub events: Vec<Event>,
}

#[derive(Clone)]
pub struct Disk(Arc<Mutex<Contents>>);

struct Contents {
    /// Shared with a copy until one of the two writes.
    records: Arc<MemoryRecords>,
    rng: Rng,
    /// How many transactions in a hundred load their records as text.
    as_text: u8,
    fault: Option<Fault>,
    journal: Journal,
    flaw: Option<Flaw>,
    overwritten: HashMap<RecordKey, Option<Record>>,
}

impl Disk {
    pub fn new(seed: u64, as_text: u8) -> Disk {
        let (records, fault, journal, flaw, overwritten) = Default::default();
        let rng = Rng::with_seed(seed);
        Disk(Arc::new(Contents { records, rng, as_text, fault, journal, flaw, overwritten }.into()))
    }

    pub fn plant(&self, flaw: Option<Flaw>) {
        self.contents().flaw = flaw;
    }

    pub fn connect(&self) -> Connection {
        Connection { disk: self.clone(), cut: Arc::default() }
    }

    /// Runs one operation, and tells what became of its transactions.
    pub fn watch<T>(&self, fault: Option<Fault>, operation: impl FnOnce() -> T) -> (T, Journal) {
        self.contents().journal = Journal::default();
        self.contents().fault = fault;
        let output = operation();
        self.contents().fault = None;
        (output, std::mem::take(&mut self.contents().journal))
    }

    /// Runs `work` while this disk holds a copy of `original`.
    pub fn with_copy_of<T>(&self, original: &Disk, work: impl FnOnce() -> T) -> T {
        let copy = original.contents().records.clone();
        let own = std::mem::replace(&mut self.contents().records, copy);
        let (output, _) = self.watch(None, work);
        self.contents().records = own;
        output
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub struct Connection {
    disk: Disk,
    cut: Arc<AtomicBool>,
}

impl Connection {
    /// For good, so that a dead gate cannot tidy up.
    pub fn cut(&self) {
        self.cut.store(true, Ordering::Relaxed);
    }
}

impl Store for Connection {
    fn transact(&self, job: &mut dyn Job) -> Result<(), Error> {
        if self.cut.load(Ordering::Relaxed) {
            return Err(unavailable("the gate has crashed"));
        }
        let mut disk = self.disk.contents();
        let number = disk.journal.transactions;
        disk.journal.transactions += 1;
        if number > ENDLESS {
            return Err(unavailable("the operation does not end"));
        }
        let (may_write, changes) = (job.writes(), disk.decide(job)?);
        let Some(fault) = disk.fault.filter(|fault| fault.transaction == number) else {
            return disk.commit(changes, may_write);
        };
        disk.journal.struck = Some(fault);
        if fault.commits {
            disk.commit(changes, may_write)?;
        }
        if fault.crashes {
            self.cut();
        }
        Err(unavailable("the connection broke"))
    }

    fn log(&self, _: u64, _: usize) -> Result<Vec<LogEntry>, Error> {
        Err(unavailable("the simulator keeps no log"))
    }
}

impl Contents {
    fn decide(&mut self, job: &mut dyn Job) -> Result<Changes, Error> {
        if self.rng.u8(..100) >= self.as_text {
            return match job.decide(&*self.records)? {
                Round::Apply(changes) => Ok(changes),
                Round::Load(_) => Err(unavailable("there is nothing more to load")),
            };
        }
        // Drawn once for all queries, since those come in no fixed order.
        let flaw = self.flaw_now();
        let (mut loaded, mut queries) = (Loaded::default(), job.plan());
        loop {
            queries.into_iter().try_for_each(|query| self.load(query, flaw, &mut loaded))?;
            match job.decide(&loaded)? {
                Round::Load(more) => queries = more,
                Round::Apply(changes) => return Ok(changes),
            }
        }
    }

    fn load(&self, query: Query, flaw: Option<Flaw>, loaded: &mut Loaded) -> Result<(), Error> {
        match query {
            Query::Record(key) => {
                let record = match (flaw, self.overwritten.get(&key)) {
                    (Some(Flaw::StaleRead(table)), Some(old)) if is_in(table, &key) => old.as_ref(),
                    _ => self.records.record(&key).unwrap_or_default(),
                };
                loaded.add_record(key, record.map(Record::encode).transpose()?.as_deref())
            }
            Query::Scan(scan) => {
                let found = self.records.scan(&scan).unwrap_or_default();
                let entries: Vec<_> = found.iter().map(|at| scan.list().entry_text(at)).collect();
                loaded.add_scan(scan, &entries)
            }
            _ => Err(unavailable("the simulator keeps no log")),
        }
    }

    fn commit(&mut self, mut changes: Changes, may_write: bool) -> Result<(), Error> {
        self.journal.events.append(&mut changes.events);
        if changes.records.is_empty() && changes.entries.is_empty() {
            return Ok(());
        }
        if !may_write {
            return Err(unavailable("a transaction that was to read has written"));
        }
        match self.flaw_now() {
            Some(Flaw::LostWrite(table)) => changes.records.retain(|key, _| !is_in(table, key)),
            Some(Flaw::LostEntry(name)) => {
                changes.entries.retain(|(list, ..)| !list.to_string().contains(name))
            }
            Some(Flaw::LostCommit) => return Ok(()),
            _ => {}
        }
        if let Some(Flaw::StaleRead(_)) = self.flaw {
            for key in changes.records.keys() {
                let old = self.records.record(key).unwrap_or_default().cloned();
                self.overwritten.insert(*key, old);
            }
        }
        Arc::make_mut(&mut self.records).apply(changes);
        Ok(())
    }

    fn flaw_now(&mut self) -> Option<Flaw> {
        self.flaw.filter(|_| self.rng.bool())
    }
}

fn is_in(table: &str, key: &RecordKey) -> bool {
    key.to_string().split('/').next() == Some(table)
}

fn unavailable(message: &str) -> Error {
    Error::new(Reason::LedgerUnavailable, message)
}
