//! Who waits for whom on PostgreSQL.

use crate::forger::{Holder, budget};
use crate::relay::{COMMIT, Fate, Relay};
use crate::scene::Scene;
use crate::site::{Site, assert_sound, with_option};
use mandat::Ledger;
use serde_json::json;
use std::thread;

/// Runs `others` while a call of this holder's has all its locks, and has not committed.
fn while_stalled(site: &Site, scene: &Scene, holder: &Holder, others: impl FnOnce()) {
    let relay = Relay::to(site);
    let (gate, trap) = (relay.gate(scene), relay.trap(COMMIT, Fate::Stalled));
    thread::scope(|scope| {
        let call = scope.spawn(|| gate.pay(holder, 1).verdict());
        trap.wait();
        others();
        assert!(!call.is_finished(), "it has an answer before its commit");
        drop(trap);
        assert_eq!(call.join().unwrap(), "allow");
    });
    assert_sound(&scene.ledger);
}

#[test]
fn other_trees_and_allocated_siblings_do_not_wait_for_a_stalled_call() {
    let Some(site) = Site::postgres() else { return };
    let scene = site.create();
    let (root, other) = (scene.root(json!({})), scene.root(json!({})));
    let [stalled, sibling] = [(); 2].map(|()| scene.allocated(&root, budget(10)));
    while_stalled(&site, &scene, &stalled, || {
        for holder in [&other, &sibling] {
            scene.pay(holder, 6).spend();
            assert_eq!(scene.pay(holder, 95).verdict(), "BUDGET_EXCEEDED");
        }
        scene.ledger.revoke(scene.allocated(&other, budget(1)).id).unwrap();
        assert_eq!(scene.budget_left(&stalled), "10");
        scene.ledger.verify_log(None, &[]).unwrap();
    });
}

#[test]
fn a_call_on_the_same_budget_waits_no_longer_than_its_deadline() {
    let Some(site) = Site::postgres() else { return };
    let scene = site.create();
    let root = scene.root(json!({}));
    let hasty = scene.through(Ledger::open(with_option(&site.location, "deadline=3s")).unwrap());
    while_stalled(&site, &scene, &root, || {
        assert_eq!(hasty.pay(&root, 1).verdict(), "LEDGER_UNAVAILABLE");
    });
    assert_eq!(hasty.pay(&root, 1).verdict(), "allow");
}

#[test]
fn a_denial_does_not_wait_for_a_stalled_tree_that_has_upkeep_due() {
    let Some(site) = Site::postgres() else { return };
    let scene = site.create();
    let (stalled, other) = (scene.root(json!({})), scene.root(json!({})));
    let hasty = scene.through(Ledger::open(with_option(&site.location, "deadline=5s")).unwrap());
    scene.pay(&stalled, 1).reserve();
    while_stalled(&site, &scene, &stalled, || {
        scene.clock.advance(61);
        assert_eq!(hasty.pay(&other, 101).verdict(), "BUDGET_EXCEEDED");
    });
}

#[test]
fn a_dispatch_that_read_before_a_revocation_cannot_commit_after_it() {
    let Some(site) = Site::postgres() else { return };
    let (scene, relay) = (site.create(), Relay::to(&site));
    let (gate, root) = (relay.gate(&scene), scene.root(json!({})));
    let pay = gate.pay(&root.child(json!({})), 1);
    let (id, trap) = (pay.reserve(), relay.trap(COMMIT, Fate::Delayed));
    thread::scope(|scope| {
        let dispatch = scope.spawn(|| pay.dispatch(id));
        trap.wait();
        scene.ledger.revoke(root.key.public()).unwrap();
        drop(trap);
        assert_eq!(dispatch.join().unwrap(), "REVOKED");
    });
}

#[test]
fn a_gate_that_freezes_with_its_locks_is_cut_off() {
    let Some(site) = Site::postgres() else { return };
    let (scene, relay) = (site.create(), Relay::to(&site));
    let root = scene.root(json!({}));
    let gate = scene.through(Ledger::open(relay.url("8s")).unwrap());
    scene.pay(&root, 1).reserve();
    let first = relay.trap(COMMIT, Fate::Delayed);
    thread::scope(|scope| {
        let frozen = scope.spawn(|| gate.pay(&root, 50).verdict());
        first.wait();
        // After this conflict, the gate takes its locks before it reads.
        scene.pay(&root, 1).reserve();
        let second = relay.trap(COMMIT, Fate::Delayed);
        drop(first);
        second.wait();
        assert_eq!(scene.pay(&root, 98).verdict(), "allow");
        drop(second);
        assert_eq!(frozen.join().unwrap(), "LEDGER_UNAVAILABLE");
    });
    assert_eq!(gate.budget_left(&root), "0");
}
