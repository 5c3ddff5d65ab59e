//! Making and opening a ledger, and running an operation on its store.

use crate::cache::VerifiedChains;
use crate::store::{MemoryStore, Running, Store, unavailable};
use crate::world::World;
use crate::{Clock, Error, PublicKey, Text, Time};
use mandat_core::Policy;
use mandat_core::ledger::{Actor, Create, Identify, Operation, ledger_id};
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

/// One organisation's state: trusted roots, revocations, capacity, nonces and events.
///
/// A clone is another handle on the same ledger, and any thread may use one.
#[derive(Clone)]
pub struct Ledger {
    shared: Arc<Shared>,
    pub(crate) world: World,
    /// Set for a gate that is reached over a network.
    audience: Option<Arc<str>>,
    /// Set in observe mode: the subject of calls that have no mandate.
    pub(crate) observed_as: Option<Text>,
}

struct Shared {
    id: Arc<str>,
    /// `None` if the host of a binding keeps the records, and runs the transactions.
    store: Option<Box<dyn Store>>,
    chains: VerifiedChains,
    policy: RwLock<Arc<Policy>>,
    /// Set for a gate that works from a snapshot.
    snapshot_signers: Option<Vec<PublicKey>>,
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
        Ledger::new(ledger_id(world.stamp().nonce), Some(Box::new(MemoryStore::new())), world)
            .created(roots)
    }

    /// Makes a new ledger in an empty store of your own.
    pub fn create_in(
        store: impl Store + 'static,
        roots: impl IntoIterator<Item = PublicKey>,
    ) -> Result<Ledger, Error> {
        let world = World::system();
        Ledger::new(ledger_id(world.stamp().nonce), Some(Box::new(store)), world).created(roots)
    }

    /// Opens the ledger in a store of your own.
    pub fn open_in(store: impl Store + 'static) -> Result<Ledger, Error> {
        let mut ledger = Ledger::new(String::new(), Some(Box::new(store)), World::system());
        let id = ledger.execute(&Identify)?;
        if let Some(shared) = Arc::get_mut(&mut ledger.shared) {
            shared.id = id.into();
        }
        Ok(ledger)
    }

    pub(crate) fn new(id: String, store: Option<Box<dyn Store>>, world: World) -> Ledger {
        Ledger::build(id, store, world, None)
    }

    pub(crate) fn build(
        id: String,
        store: Option<Box<dyn Store>>,
        world: World,
        snapshot_signers: Option<Vec<PublicKey>>,
    ) -> Ledger {
        let (id, chains, policy) = (id.into(), VerifiedChains::new(), RwLock::default());
        let shared = Arc::new(Shared { id, store, chains, policy, snapshot_signers });
        Ledger { shared, world, audience: None, observed_as: None }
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

    /// The same ledger in observe mode: its guards record what would be denied, and **block nothing**.
    /// Calls with no mandate are recorded under `subject`.
    pub fn observing(&self, subject: &str) -> Ledger {
        Ledger { observed_as: Some(subject.into()), ..self.clone() }
    }

    /// Whether this handle is in observe mode.
    pub fn is_observing(&self) -> bool {
        self.observed_as.is_some()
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
        let (store, mut job) = (self.store()?, Running::new(operation, self));
        loop {
            store.transact(&mut job)?;
            if let Some(answer) = job.committed() {
                return Ok(answer);
            }
        }
    }

    pub(crate) fn known_policy(&self) -> Arc<Policy> {
        self.shared.policy.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn learn_policy(&self, policy: Policy) -> Arc<Policy> {
        let policy = Arc::new(policy);
        *self.shared.policy.write().unwrap_or_else(PoisonError::into_inner) = policy.clone();
        policy
    }

    pub(crate) fn snapshot_signers(&self) -> Option<&[PublicKey]> {
        self.shared.snapshot_signers.as_deref()
    }

    pub(crate) fn shared_audience(&self) -> &Arc<str> {
        self.audience.as_ref().unwrap_or(&self.shared.id)
    }

    pub(crate) fn actor(&self) -> Actor {
        self.audience.clone().map_or(Actor::Operator, Actor::Gate)
    }

    #[cfg(feature = "bridge")]
    pub(crate) fn is_hosted(&self) -> bool {
        self.shared.store.is_none()
    }

    pub(crate) fn chains(&self) -> &VerifiedChains {
        &self.shared.chains
    }

    pub(crate) fn store(&self) -> Result<&dyn Store, Error> {
        self.shared
            .store
            .as_deref()
            .ok_or_else(|| unavailable("only its host can reach this ledger's store"))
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
