//! One harness that holds every language's driver to the same answers.

mod driver;
mod exchange;
mod expectation;
mod matrix;
mod scenario;
mod stores;
mod suite;

pub use driver::Driver;
pub use matrix::Matrix;
pub use scenario::{Reach, Scenario};
pub use stores::{Places, run_on_stores};
pub use suite::Suite;

use matrix::Column;
use std::{panic, thread};

/// Runs every check on every driver.
pub fn run(suite: &Suite, scenarios: &[Scenario], drivers: &mut [Driver]) -> Matrix {
    let mut columns = each(drivers, |driver| alone(suite, scenarios, driver));
    let all: Vec<usize> = (0..drivers.len()).collect();
    for (gate, column) in columns.iter_mut().enumerate() {
        for &signer in &all {
            let row = format!("signed in {}", drivers[signer].name);
            column.record(&row, "a call", exchange::run(suite, drivers, &[signer], gate));
        }
        for &first in &all {
            let signers = [&all[first..], &all[..first]].concat();
            let check = format!("starting with {}", drivers[first].name);
            column.record("signed in turns", &check, exchange::run(suite, drivers, &signers, gate));
        }
    }
    Matrix(columns)
}

/// Fills each driver's column, in a thread of its own.
fn each(drivers: &mut [Driver], fill: impl Fn(&mut Driver) -> Column + Sync) -> Vec<Column> {
    thread::scope(|scope| {
        let running: Vec<_> =
            drivers.iter_mut().map(|driver| scope.spawn(|| fill(driver))).collect();
        running
            .into_iter()
            .map(|one| one.join().unwrap_or_else(|why| panic::resume_unwind(why)))
            .collect()
    })
}

fn alone(suite: &Suite, scenarios: &[Scenario], driver: &mut Driver) -> Column {
    let mut column = Column::new(&driver.name);
    for group in &suite.groups {
        for case in &group.cases {
            column.record(&group.name, &case.name, suite.run(group, case, driver));
        }
    }
    for scenario in scenarios {
        let check = format!("MANDAT_SEED={}", scenario.seed);
        column.record("random scenarios", &check, scenario.replay(driver));
    }
    column
}
