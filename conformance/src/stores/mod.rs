//! The one suite that every store passes, each behind a driver.

mod places;
mod races;
mod reopening;
mod scene;

pub use places::Places;

use crate::matrix::Column;
use crate::{Driver, Matrix, Scenario, Suite};
use anyhow::Result;
use scene::Scene;

/// These groups are about the form, size and signatures of one request, where no store has a say.
/// Every other runs on each store, so a new group does too.
const NOT_ABOUT_STORES: [&str; 12] = [
    "arguments",
    "delegate-only",
    "digests",
    "drafts",
    "facts",
    "inheritance",
    "limits",
    "matchers",
    "narrowing",
    "signatures",
    "stages",
    "values",
];

/// A rule that no vector can state.
type Check = (&'static str, fn(&mut Scene) -> Result<()>);

/// Runs the store suite on every driver.
pub fn run_on_stores(suite: &Suite, scenarios: &[Scenario], drivers: &mut [Driver]) -> Matrix {
    Matrix(crate::each(drivers, |driver| on_one(suite, scenarios, driver)))
}

fn on_one(suite: &Suite, scenarios: &[Scenario], driver: &mut Driver) -> Column {
    let mut column = Column::new(&driver.name);
    for group in suite.groups.iter().filter(|group| !NOT_ABOUT_STORES.contains(&&*group.name)) {
        for case in &group.cases {
            column.record(&group.name, &case.name, suite.run_once(group, case, driver, false));
        }
    }
    let changes_ids = driver.places.as_ref().is_some_and(Places::changes_ids);
    for scenario in scenarios {
        let result = match changes_ids {
            true => scenario.play_again(suite, driver),
            false => scenario.replay(driver),
        };
        column.record("random scenarios", &format!("MANDAT_SEED={}", scenario.seed), result);
    }
    let reopening = if driver.places.is_some() { reopening::CHECKS } else { &[] };
    for (row, checks) in [("races", races::CHECKS), ("reopening", reopening)] {
        for (name, check) in checks {
            let result = Scene::new(suite, driver).and_then(|mut scene| check(&mut scene));
            column.record(row, name, result);
        }
    }
    column
}
