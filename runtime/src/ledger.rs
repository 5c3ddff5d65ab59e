//! Making and opening a ledger, and running an operation on its store.

use crate::cache::VerifiedLinks;
use crate::store::{Job, MemoryStore, Query, Records, Round, Store};
use crate::world::World;
use crate::{Clock, Error, PublicKey, Time};
use mandat_core::ledger::{Actor, Context, Create, Identify, Operation, Task, ledger_id};
use std::{fmt, sync::Arc};

/// One organisation's state: trusted roots, revocations, capacity, nonces and events.
///
/// A clone is another handle on the same ledger, and any thread may use one.
#[derive(Clone)]
pub struct Ledger {
    shared: Arc<Shared>,
    pub(crate) world: World,
    /// Set for a gate that is reached over a network.
    audience: Option<Arc<str>>,
}

struct Shared {
    id: Arc<str>,
    store: Box<dyn Store>,
    links: VerifiedLinks,
}

impl Ledger {
    /// Makes a new ledger in a SQLite file, trusting `roots` to sign root mandates.
    /// It fails if the file exists.
    #[cfg(feature = "sqlite")]
    pub fn create(
        path: impl AsRef<std::path::Path>,
        roots: impl IntoIterator<Item = PublicKey>,
    ) -> Result<Ledger, Error> {
        Ledger::create_in(crate::store::SqliteStore::create(path.as_ref())?, roots)
    }

    /// Opens the ledger in a SQLite file. It never makes one.
    #[cfg(feature = "sqlite")]
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Ledger, Error> {
        Ledger::open_in(crate::store::SqliteStore::open(path.as_ref())?)
    }

    /// Makes a ledger that lives in this process, and ends with it.
    pub fn memory(roots: impl IntoIterator<Item = PublicKey>) -> Result<Ledger, Error> {
        let world = World::in_one_process();
        Ledger::new(ledger_id(world.stamp().nonce), Box::new(MemoryStore::new()), world)
            .created(roots)
    }

    /// Makes a new ledger in an empty store of your own.
    pub fn create_in(
        store: impl Store + 'static,
        roots: impl IntoIterator<Item = PublicKey>,
    ) -> Result<Ledger, Error> {
        let world = World::system();
        Ledger::new(ledger_id(world.stamp().nonce), Box::new(store), world).created(roots)
    }

    /// Opens the ledger in a store of your own.
    pub fn open_in(store: impl Store + 'static) -> Result<Ledger, Error> {
        let world = World::system();
        let id = run(&store, "", &world, &Identify)?;
        Ok(Ledger::new(id, Box::new(store), world))
    }

    pub(crate) fn new(id: String, store: Box<dyn Store>, world: World) -> Ledger {
        Ledger {
            shared: Arc::new(Shared { id: id.into(), store, links: VerifiedLinks::new() }),
            world,
            audience: None,
        }
    }

    pub(crate) fn created(
        self,
        roots: impl IntoIterator<Item = PublicKey>,
    ) -> Result<Ledger, Error> {
        self.execute(&Create(roots.into_iter().collect())).map(|()| self)
    }

    /// The id that this ledger's roots name.
    pub fn id(&self) -> &str {
        &self.shared.id
    }

    /// The same ledger for a gate with an audience of its own, as every gate that is reached over a
    /// network must have. It accepts only proofs made for it, and moves only its own reservations.
    pub fn with_audience(&self, audience: &str) -> Ledger {
        Ledger { audience: Some(audience.into()), ..self.clone() }
    }

    /// The same ledger on another clock, such as a [`crate::testing::TestClock`].
    pub fn with_clock(&self, clock: impl Clock + 'static) -> Ledger {
        let mut ledger = self.clone();
        ledger.world.clock = Arc::new(clock);
        ledger
    }

    /// This gate's audience: the ledger's id, unless it was given its own.
    pub fn audience(&self) -> &str {
        self.shared_audience()
    }

    /// The time on the ledger's clock.
    pub fn now(&self) -> Time {
        self.world.clock.now()
    }

    /// Runs one of the core's operations.
    pub fn execute<O: Operation>(&self, operation: &O) -> Result<O::Output, Error> {
        run(self.store(), self.id(), &self.world, operation)
    }

    pub(crate) fn shared_audience(&self) -> &Arc<str> {
        self.audience.as_ref().unwrap_or(&self.shared.id)
    }

    pub(crate) fn actor(&self) -> Actor {
        self.audience.clone().map_or(Actor::Operator, Actor::Gate)
    }

    pub(crate) fn links(&self) -> &VerifiedLinks {
        &self.shared.links
    }

    pub(crate) fn store(&self) -> &dyn Store {
        &*self.shared.store
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledger")
            .field("id", &self.id())
            .field("audience", &self.audience())
            .finish()
    }
}

fn run<O: Operation>(
    store: &dyn Store,
    ledger: &str,
    world: &World,
    operation: &O,
) -> Result<O::Output, Error> {
    let random = world.ids();
    let mut job =
        Running { task: Task::new(operation), ledger, clock: &*world.clock, now: None, random };
    loop {
        store.transact(&mut job)?;
        job.now = None;
        if let Some(answer) = job.task.committed() {
            return Ok(answer);
        }
    }
}

struct Running<'a, O: Operation> {
    task: Task<&'a O>,
    ledger: &'a str,
    clock: &'a dyn Clock,
    /// Read when the store first calls, so that waiting for a lock cannot outlast an expiry.
    now: Option<Time>,
    random: [[u8; 16]; 2],
}

impl<O: Operation> Running<'_, O> {
    fn now(&mut self) -> Time {
        *self.now.get_or_insert_with(|| self.clock.now())
    }
}

impl<O: Operation> Job for Running<'_, O> {
    fn writes(&self) -> bool {
        self.task.writes()
    }

    fn plan(&mut self) -> Vec<Query> {
        let now = self.now();
        self.task.plan(now)
    }

    fn decide(&mut self, records: &dyn Records) -> Result<Round, Error> {
        let context = Context { ledger: self.ledger, now: self.now(), random: self.random };
        self.task.decide(records, context)
    }
}
