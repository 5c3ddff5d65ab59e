//! Calls that need people's signatures as well as the holder's.

use crate::forger::{ABSENT, Holder, approval, patched, with_wrong_signature};
use crate::scene::{END, Request, START, Scene, count, on_every_store, verdict};
use mandat::{Digest, Effect, Key, Time};
use serde_json::{Value, json};

fn rule(approvers: &[&Key], terms: Value) -> Value {
    let approvers: Vec<_> = approvers.iter().map(|key| key.public()).collect();
    let rule = patched(json!({"actions": "any", "approvers": approvers, "required": 1}), terms);
    json!({"constraints": {"approval": [rule]}})
}

fn needing(scene: &Scene, approver: &Key) -> Holder {
    scene.root(rule(&[approver], json!({})))
}

fn digest(pay: &Request) -> Digest {
    let decision = pay.decide();
    assert_eq!(decision.effect, Effect::ApprovalRequired);
    decision.input_digest.unwrap()
}

fn approved<'s>(pay: &Request<'s>, by: &[&Key]) -> Request<'s> {
    let approvals: Vec<_> = by.iter().map(|key| approval(key, digest(pay), END)).collect();
    pay.clone().call(json!({"approvals": approvals}))
}

#[test]
fn a_rule_covers_its_actions_above_its_amount() {
    on_every_store(|scene| {
        for (actions, above, euros, expected) in [
            (json!(["pay"]), "10", "10.00", "allow"),
            (json!(["pay"]), "10", "10.000000001", "APPROVAL_REQUIRED"),
            (json!(["other"]), "10", "50", "allow"),
            (json!("any"), ABSENT, "0", "APPROVAL_REQUIRED"),
        ] {
            let terms = rule(&[&Key::generate()], json!({"actions": actions, "above": above}));
            let child = scene.root(terms).child(json!({"constraints": {"approval": []}}));
            assert_eq!(scene.pay(&child, euros).verdict(), expected, "{actions} {above} {euros}");
        }
    });
}

#[test]
fn each_approver_counts_once_and_waiting_takes_no_capacity() {
    on_every_store(|scene| {
        let [a, b, c, stranger] = [(); 4].map(|()| Key::generate());
        let root = scene.root(rule(&[&a, &b, &c], json!({"required": 2})));
        let pay = scene.pay(&root, 10);
        assert_eq!(approved(&pay, &[&a, &a]).verdict(), "APPROVAL_REQUIRED");
        assert_eq!(approved(&pay, &[&a, &stranger]).verdict(), "APPROVAL_REQUIRED");
        assert_eq!(scene.budget_left(&root), "100");
        assert_eq!(approved(&pay, &[&a, &c]).verdict(), "allow");
    });
}

#[test]
fn the_rules_of_all_links_apply() {
    on_every_store(|scene| {
        let [a, b] = [(); 2].map(|()| Key::generate());
        let pay = scene.pay(&needing(scene, &a).child(rule(&[&b], json!({}))), 1);
        assert_eq!(approved(&pay, &[&a]).verdict(), "APPROVAL_REQUIRED");
        assert_eq!(approved(&pay, &[&b]).verdict(), "APPROVAL_REQUIRED");
        assert_eq!(approved(&pay, &[&b, &a]).verdict(), "allow");
    });
}

#[test]
fn a_holder_a_revoked_key_and_an_expired_or_unrelated_approval_do_not_count() {
    on_every_store(|scene| {
        let [person, holder, revoked] = [(); 3].map(|()| Key::generate());
        scene.ledger.revoke(revoked.public()).unwrap();
        let root = scene.root(rule(&[&person, &holder, &revoked], json!({})));
        let leaf = root.child_for(&holder, json!({})).child(json!({}));
        let (pay, waiting_too) = (scene.pay(&leaf, 1), scene.pay(&leaf, 1));
        let sound = approval(&person, digest(&pay), START + 1);
        for (given, expected) in [
            (approval(&holder, digest(&pay), END), "APPROVAL_REQUIRED"),
            (approval(&revoked, digest(&pay), END), "APPROVAL_REQUIRED"),
            (approval(&person, digest(&pay), START), "APPROVAL_REQUIRED"),
            (approval(&person, digest(&waiting_too), END), "APPROVAL_REQUIRED"),
            (approval(&person, leaf.id.to_string().parse().unwrap(), END), "APPROVAL_REQUIRED"),
            (with_wrong_signature(&sound), "SIGNATURE_INVALID"),
        ] {
            assert_eq!(pay.clone().call(json!({"approvals": [given]})).verdict(), expected);
        }
        let decision = pay.call(json!({"approvals": [sound]})).decide();
        assert_eq!((&*verdict(&decision), decision.expires_at), ("allow", Time(START + 1)));
    });
}

#[test]
fn one_approval_sent_with_three_identical_calls_allows_one() {
    on_every_store(|scene| {
        let person = Key::generate();
        let pay = approved(&scene.pay(&needing(scene, &person), 1), &[&person]);
        let verdicts = scene.race(&[(); 3].map(|()| pay.text()));
        assert_eq!((count(&verdicts, "allow"), count(&verdicts, "APPROVAL_REQUIRED")), (1, 2));
    });
}

#[test]
fn an_approval_stays_with_its_reservation_through_a_retry_and_a_release() {
    on_every_store(|scene| {
        let person = Key::generate();
        let pay = scene.pay(&needing(scene, &person), 1).proof(json!({"idempotency_key": "k"}));
        let pay = approved(&pay, &[&person]);
        let id = pay.reserve();
        assert_eq!(pay.reserve(), id);
        scene.ledger.cancel(id).unwrap();
        assert_eq!(pay.verdict(), "APPROVAL_REQUIRED");
    });
}

#[test]
fn an_approver_revoked_after_the_allow_stops_the_call_on_every_path() {
    on_every_store(|scene| {
        let person = Key::generate();
        let [first, second] = [(); 2].map(|()| {
            let pay = scene.pay(&needing(scene, &person), 1).proof(json!({"idempotency_key": "k"}));
            (approved(&pay, &[&person]).reserve(), pay)
        });
        scene.ledger.revoke(person.public()).unwrap();
        assert_eq!(first.1.dispatch(first.0), "REVOKED");
        assert!(scene.ledger.begin(&second.1.typed()).is_err(), "a retry dispatched it");
    });
}
