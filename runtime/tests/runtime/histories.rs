//! Random orders of operations, played on a ledger and on the model side by side.

use crate::model::Model;
use crate::scene::Scene;
use crate::subsumption::seeded;
use proptest::prelude::*;
use std::{cell::Cell, path::Path};

#[derive(Clone, Debug)]
pub enum Step {
    Sign {
        parent: usize,
        percent: [Option<i64>; 2],
        lifetime: u64,
        allocate: bool,
    },
    Allocate(usize),
    Authorize {
        link: usize,
        euros: i64,
        dispatch: bool,
    },
    Dispatch(usize),
    Cancel(usize),
    /// With no amount, a release.
    Settle(usize, Option<i64>),
    Revoke(usize),
    Clock(i64),
}

fn step() -> impl Strategy<Value = Step> {
    let (index, percent) = (|| 0..64_usize, || prop::option::weighted(0.7, 10..=100_i64));
    prop_oneof![
        5 => (index(), [percent(), percent()], 30..900_u64, any::<bool>()).prop_map(
            |(parent, percent, lifetime, allocate)| Step::Sign { parent, percent, lifetime, allocate }
        ),
        2 => index().prop_map(Step::Allocate),
        9 => (index(), 0..35_i64, any::<bool>())
            .prop_map(|(link, euros, dispatch)| Step::Authorize { link, euros, dispatch }),
        2 => index().prop_map(Step::Dispatch),
        1 => index().prop_map(Step::Cancel),
        5 => (index(), prop::option::weighted(0.7, 0..40_i64)).prop_map(|(call, euros)| Step::Settle(call, euros)),
        1 => index().prop_map(Step::Revoke),
        2 => (-30..70_i64).prop_map(Step::Clock),
    ]
}

/// Returns how many calls were allowed, and how many were refused for lack of room.
fn play(scene: &Scene, steps: Vec<Step>, overruns: bool) -> [usize; 2] {
    let mut model = Model::new(scene, overruns);
    for step in steps {
        model.take(step);
        model.check();
    }
    model.tally()
}

fn play_histories(count: u32, scene: impl Fn(&Path) -> Scene) {
    let totals = Cell::new([0; 2]);
    let histories = (prop::collection::vec(step(), 20..60), any::<bool>());
    let result = seeded(count).run(&histories, |(steps, overruns)| {
        let folder = tempfile::tempdir().unwrap();
        let [allowed, refused] = play(&scene(&folder.path().join("ledger.db")), steps, overruns);
        totals.update(|before| [before[0] + allowed, before[1] + refused]);
        Ok(())
    });
    result.unwrap();
    assert!(totals.get().iter().all(|total| *total > count as usize), "too few of {totals:?}");
}

#[test]
fn no_order_of_operations_authorizes_more_than_a_limit_in_memory() {
    play_histories(400, |_| Scene::in_memory());
}

#[test]
fn no_order_of_operations_authorizes_more_than_a_limit_in_a_file() {
    play_histories(40, Scene::in_file);
}
