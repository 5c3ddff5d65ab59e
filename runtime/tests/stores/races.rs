//! Gates that share nothing but the store, and want the same thing at once.

use crate::forger::{approval, budget, uses};
use crate::load::{rich_root, under_load};
use crate::scene::{END, Scene, at_once, count, outcome};
use crate::site::{assert_sound, on_both_stores};
use mandat::{Key, Outcome};
use serde_json::json;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const GATES: usize = 8;

#[track_caller]
fn assert_split(answers: &[String], (winners, won): (usize, &str), lost: &str) {
    let counts = (count(answers, won), count(answers, lost));
    assert_eq!(counts, (winners, answers.len() - winners), "{answers:?}");
}

fn on_racing_gates(scenario: impl Fn(&Scene, &[Scene])) {
    on_both_stores(|site| {
        let scene = site.create();
        scenario(&scene, &site.gates(&scene, GATES));
        assert_sound(&scene.ledger);
    });
}

#[test]
fn racing_calls_get_exactly_what_a_budget_a_use_count_or_a_quota_has() {
    on_racing_gates(|scene, gates| {
        let quota = json!({"constraints": {"quotas": [{"meter": "tokens", "limit": "3"}]}});
        for (terms, refusal) in [
            (budget(30), "BUDGET_EXCEEDED"),
            (uses(3), "USES_EXHAUSTED"),
            (quota, "QUOTA_EXCEEDED"),
        ] {
            let root = scene.root(terms);
            let answers = at_once(gates, |gate| {
                let tokens = json!({"usage": {"tokens": "1"}});
                gate.pay(&root.child(json!({})), 10).facts(tokens).verdict()
            });
            assert_split(&answers, (3, "allow"), refusal);
        }
    });
}

#[test]
fn a_proof_an_approval_and_a_dispatch_each_work_once() {
    on_racing_gates(|scene, gates| {
        let root = scene.root(json!({}));
        let call = scene.pay(&root, 0).text();
        assert_split(&at_once(gates, |gate| gate.verdict(&call)), (1, "allow"), "REPLAY");

        let approver = Key::generate();
        let rule = json!({"actions": "any", "approvers": [approver.public()], "required": 1});
        let pay = scene.pay(&scene.root(json!({"constraints": {"approval": [rule]}})), 1);
        let signed = approval(&approver, pay.decide().input_digest.unwrap(), END);
        let pay = pay.call(json!({"approvals": [signed]}));
        let answers = at_once(gates, |gate| gate.verdict(&pay.text()));
        assert_split(&answers, (1, "allow"), "APPROVAL_REQUIRED");

        let pay = scene.pay(&root, 10);
        let id = pay.reserve();
        let answers = at_once(gates, |gate| outcome(gate.ledger.dispatch_json(id, pay.text())));
        assert_split(&answers, (1, "ok"), "INVALID_TRANSITION");
        let answers = at_once(gates, |gate| outcome(gate.ledger.settle(id, Outcome::Released)));
        assert_eq!((count(&answers, "ok"), &*scene.budget_left(&root)), (GATES, "100"));
    });
}

#[test]
fn racing_allocations_never_exceed_their_parent() {
    on_racing_gates(|scene, gates| {
        let root = scene.root(json!({}));
        let answers = at_once(gates, |gate| gate.allocate(&root.child(budget(30))));
        assert_split(&answers, (3, "ok"), "ALLOCATION_EXCEEDS_REMAINING");
        let child = root.child(budget(4));
        assert_eq!(count(&at_once(gates, |gate| gate.allocate(&child)), "ok"), GATES);
        assert_eq!(scene.budget_left(&root), "6");
    });
}

#[test]
fn no_dispatch_succeeds_once_revoke_has_returned() {
    on_racing_gates(|scene, gates| {
        let root = rich_root(scene);
        let child = scene.allocated(&root, budget(100_000));
        let (leaf, has_returned) = (child.child(json!({})), AtomicBool::new(false));
        let early = scene.pay(&leaf, 1);
        let reserved = early.reserve();
        let call = |gate: &Scene| {
            let pay = gate.pay(&leaf, 1);
            let id = pay.decide().reservation;
            let is_late = has_returned.load(SeqCst);
            let ran = id.is_some_and(|id| pay.dispatch(id) == "ok");
            assert!(!(ran && is_late));
            ran
        };
        let (running, answers) = under_load(gates, call, || {
            gates.iter().for_each(|gate| assert!(call(gate)));
            scene.ledger.revoke(child.id).unwrap();
            has_returned.store(true, SeqCst);
            scene.ledger.unsettled().unwrap().len()
        });
        assert_eq!(early.dispatch(reserved), "REVOKED");
        assert_eq!(answers.iter().filter(|ran| **ran).count() + GATES, running);
    });
}
