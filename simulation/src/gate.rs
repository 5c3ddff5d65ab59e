//! One gate's process: a handle on the ledger, with a clock and caches of its own.

use crate::store::{Connection, Disk};
use anyhow::Result;
use mandat::testing::{self, TestClock};
use mandat::{Ledger, Permit, Time};
use std::collections::BTreeMap;

pub const LEDGER: &str = "test-simulation";
/// A gate that is given no audience has the first, and is an operator's too.
pub const AUDIENCES: [&str; 3] = [LEDGER, "gate:east", "gate:west"];

pub struct Gate {
    pub ledger: Ledger,
    pub clock: TestClock,
    pub audience: usize,
    /// From `begin`, by reservation.
    pub permits: BTreeMap<usize, Permit>,
    connection: Connection,
}

impl Gate {
    pub fn start(disk: &Disk, audience: usize, now: Time, seed: u64) -> Result<Gate> {
        let (connection, clock) = (disk.connect(), TestClock::new(now));
        let mut ledger = testing::open_in(connection.clone(), LEDGER, &clock, seed)?;
        if audience > 0 {
            ledger = ledger.with_audience(AUDIENCES[audience]);
        }
        Ok(Gate { ledger, clock, audience, permits: BTreeMap::new(), connection })
    }

    pub fn now(&self) -> u64 {
        self.ledger.now().0
    }
}

/// A gate only ever ends by crashing: its permits cannot report that they were dropped.
impl Drop for Gate {
    fn drop(&mut self) {
        self.connection.cut();
    }
}
