//! The contract between the rules and a store.

use super::{Event, Halt, List, Position, Record, RecordKey, Scan, Transaction, upkeep};
use crate::{DecisionId, Error, Reason, Time};
use alloc::vec::Vec;
use hashbrown::HashMap;

/// One thing that can be asked of a ledger.
pub trait Operation {
    /// Its answer.
    type Output;

    /// Whether it may change anything. If not, a store need not lock for writing.
    fn writes(&self) -> bool {
        true
    }

    /// Whether a gate that has only a snapshot may run it.
    fn works_from_snapshot(&self) -> bool {
        false
    }

    /// The records that it expects to read. A gap costs another round of loading, never safety.
    fn plan(&self, _queries: &mut Vec<Query>) {}

    /// Works out the answer and the changes. It is pure, and may be run more than once.
    fn decide(&self, transaction: &mut Transaction) -> Result<Self::Output, Halt>;
}

impl<O: Operation + ?Sized> Operation for &O {
    type Output = O::Output;

    fn writes(&self) -> bool {
        (**self).writes()
    }

    fn works_from_snapshot(&self) -> bool {
        (**self).works_from_snapshot()
    }

    fn plan(&self, queries: &mut Vec<Query>) {
        (**self).plan(queries);
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<O::Output, Halt> {
        (**self).decide(transaction)
    }
}

/// What an operation needs from the outside world.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The ledger's id.
    pub ledger: &'a str,
    /// Whether the records are a copy of that ledger's, at a gate that cannot reach it.
    pub from_snapshot: bool,
    /// The time, read once the store holds its lock.
    pub now: Time,
    /// Fresh random bytes, for the ids of a decision and its reservation.
    pub random: [[u8; 16]; 2],
}

/// Something for a store to load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// A record, or the fact that there is none.
    Record(RecordKey),
    /// Part of a list.
    Scan(Scan),
    /// The event in the log with this [`Event::decision_id`], or the fact that there is none.
    Decision(DecisionId),
    /// How many events the log has.
    LogLength,
}

/// What a store has loaded, all within one transaction.
pub trait Records {
    /// The record under `key`, if there is one.
    fn record(&self, key: &RecordKey) -> Result<Option<&Record>, Unloaded>;
    /// The entries that `scan` asks for.
    fn scan(&self, scan: &Scan) -> Result<Vec<Position>, Unloaded>;
    /// The event of a decision, if the log has it.
    fn decision(&self, id: DecisionId) -> Result<Option<&Event>, Unloaded>;
    /// How many events the log has.
    fn log_length(&self) -> Result<u64, Unloaded>;
}

/// The store has not been asked for this yet.
#[derive(Clone, Copy, Debug)]
pub struct Unloaded;

/// All that one transaction writes, at once or not at all.
#[derive(Debug, Default)]
pub struct Changes {
    /// Records to put, or with `None` to delete.
    pub records: HashMap<RecordKey, Option<Record>>,
    /// Entries to add to their lists, or with `false` to remove, in this order.
    pub entries: Vec<(List, Position, bool)>,
    /// Events to append to the log.
    pub events: Vec<Event>,
}

/// What a store does next.
#[derive(Debug)]
pub enum Round {
    /// Load these as well, in the same transaction, and call [`Task::decide`] again.
    Load(Vec<Query>),
    /// Write these and commit.
    Apply(Changes),
}

/// An operation on its way through a store. That is nearly always one transaction. An answer that
/// hangs on overdue upkeep waits while that is done, in transactions of bounded size.
pub struct Task<O: Operation> {
    operation: O,
    catching_up: bool,
    answer: Option<O::Output>,
}

impl<O: Operation> Task<O> {
    /// A task that has not started.
    pub fn new(operation: O) -> Self {
        Task { operation, catching_up: false, answer: None }
    }

    /// Whether the next transaction may write.
    pub fn writes(&self) -> bool {
        self.catching_up || self.operation.writes()
    }

    /// What to load at the start of the next transaction.
    pub fn plan(&self, now: Time) -> Vec<Query> {
        let mut queries = Vec::new();
        if self.writes() {
            upkeep::plan(now, self.upkeep_batch(), &mut queries);
        }
        if !self.catching_up {
            self.operation.plan(&mut queries);
        }
        queries
    }

    /// Runs the rules on what is loaded. After an error, the store rolls back.
    pub fn decide(&mut self, records: &dyn Records, context: Context) -> Result<Round, Error> {
        let mut transaction = Transaction::new(records, context);
        let outcome = self.run(&mut transaction);
        // Whatever was concluded without a record is void, an error too.
        match (transaction.finish(), outcome) {
            (Round::Load(queries), _) => Ok(Round::Load(queries)),
            (_, Err(Halt::Refused(error))) => Err(error),
            (_, Err(Halt::Overdue | Halt::Unloaded)) => {
                self.catching_up = true;
                Ok(Round::Apply(Changes::default()))
            }
            (changes, Ok(Progress::Upkeep { more })) => {
                self.catching_up = more;
                Ok(changes)
            }
            (changes, Ok(Progress::Answer(answer))) => {
                self.answer = Some(answer);
                Ok(changes)
            }
        }
    }

    /// To be called after each commit. Until it gives the answer, run another transaction.
    pub fn committed(&mut self) -> Option<O::Output> {
        self.answer.take()
    }

    fn run(&self, transaction: &mut Transaction) -> Result<Progress<O::Output>, Halt> {
        if transaction.context.from_snapshot && !self.operation.works_from_snapshot() {
            let message = "this gate has only a snapshot: do that at the ledger";
            return Err(Error::new(Reason::LedgerRequired, message).into());
        }
        if self.writes() {
            let more = upkeep::run(transaction, self.upkeep_batch())?;
            if self.catching_up {
                return Ok(Progress::Upkeep { more });
            }
        }
        self.operation.decide(transaction).map(Progress::Answer)
    }

    fn upkeep_batch(&self) -> u32 {
        if self.catching_up { upkeep::CATCH_UP_BATCH } else { upkeep::ROUTINE_BATCH }
    }
}

enum Progress<T> {
    Upkeep { more: bool },
    Answer(T),
}
