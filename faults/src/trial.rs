//! One run: gates at work on a new ledger, faults among them, and then the audit.

use crate::audit::{self, Report};
use crate::fleet::{Fleet, PATIENCE, THREADS};
use crate::gate::Flaw;
use crate::history::History;
use crate::purses::Purses;
use crate::supplier::Supplier;
use crate::workload;
use anyhow::{Result, ensure};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Plan {
    pub faults: u64,
    pub seed: u64,
    pub flaw: Option<Flaw>,
}

pub struct Trial {
    pub plan: Plan,
    pub purses: Purses,
    pub fleet: Fleet,
    pub supplier: Supplier,
    history: Mutex<History>,
    orders: AtomicU64,
    is_over: AtomicBool,
}

impl Trial {
    /// Orders are placed for as long as `strike` runs, and those that were begun are then finished.
    pub fn run(
        ledger: &str,
        plan: Plan,
        strike: impl FnOnce(&Trial) -> Result<()>,
    ) -> Result<Report> {
        let (began, purses) = (Instant::now(), Purses::create(ledger)?);
        let fleet = Fleet::start(ledger, plan.flaw)?;
        let (supplier, history, orders, is_over) = Default::default();
        let trial = Trial { plan, purses, fleet, supplier, history, orders, is_over };
        thread::scope(|scope| {
            let count = THREADS.iter().sum();
            let clerks: Vec<_> = (0..count).map(|_| scope.spawn(|| trial.place_orders())).collect();
            let struck = strike(&trial);
            trial.is_over.store(true, Ordering::Relaxed);
            clerks.into_iter().try_for_each(|clerk| clerk.join().unwrap()).and(struck)
        })?;
        trial.fleet.end()?;
        audit::of(&trial, ledger, began)
    }

    pub fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap()
    }

    /// Waits until a gate's counter has gone up from what it is now.
    pub fn wait_for(&self, what: &str, counter: &AtomicU64) -> Result<()> {
        let (before, end) = (counter.load(Ordering::Relaxed), Instant::now() + PATIENCE);
        while counter.load(Ordering::Relaxed) == before {
            let may_come = Instant::now() < end && !self.is_over.load(Ordering::Relaxed);
            ensure!(may_come, "waited in vain for {what}");
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn place_orders(&self) -> Result<()> {
        while !self.is_over.load(Ordering::Relaxed) {
            workload::see_through(self, self.orders.fetch_add(1, Ordering::Relaxed))
                .inspect_err(|_| self.is_over.store(true, Ordering::Relaxed))?;
        }
        Ok(())
    }
}
