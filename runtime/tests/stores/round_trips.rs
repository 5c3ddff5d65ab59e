//! What a decision costs on the wire.

use crate::forger::budget;
use crate::relay::{COMMIT, Fate, Relay};
use crate::site::Site;
use serde_json::json;
use std::thread;

/// The fewest of a few tries, since one may prepare a statement or be followed by upkeep.
#[track_caller]
fn assert_takes(expected: usize, relay: &Relay, mut work: impl FnMut()) {
    let counts = [(); 3].map(|()| relay.round_trips(&mut work));
    assert_eq!(counts.iter().min(), Some(&expected), "{counts:?}");
}

#[test]
fn a_decision_takes_two_round_trips_and_settling_three() {
    let Some(site) = Site::postgres() else { return };
    let (scene, relay) = (site.create(), Relay::to(&site));
    let (gate, root) = (relay.gate(&scene), scene.root(json!({})));
    let leaf = gate.allocated(&root, budget(50)).child(json!({}));
    let mut permits = Vec::new();
    assert_takes(2, &relay, || assert_eq!(gate.pay(&leaf, 1).verdict(), "allow"));
    assert_takes(2, &relay, || assert_eq!(gate.pay(&leaf, 51).verdict(), "BUDGET_EXCEEDED"));
    assert_takes(2, &relay, || {
        permits.push(gate.ledger.begin(&gate.pay(&leaf, 1).typed()).unwrap())
    });
    let settling = permits.into_iter().map(|it| relay.round_trips(|| it.commit(None).unwrap()));
    assert!(settling.min().unwrap() <= 3);
}

#[test]
fn after_a_conflict_decisions_on_that_budget_still_take_two() {
    let Some(site) = Site::postgres() else { return };
    let (scene, relay) = (site.create(), Relay::to(&site));
    let (gate, root) = (relay.gate(&scene), scene.root(json!({})));
    gate.pay(&root, 1).reserve();
    let trap = relay.trap(COMMIT, Fate::Delayed);
    thread::scope(|scope| {
        scope.spawn(|| gate.pay(&root, 1).reserve());
        trap.wait();
        scene.pay(&root, 1).reserve();
        drop(trap);
    });
    assert_takes(2, &relay, || assert_eq!(gate.pay(&root, 1).verdict(), "allow"));
    assert_takes(2, &relay, || assert_eq!(gate.pay(&root, 99).verdict(), "BUDGET_EXCEEDED"));
}
