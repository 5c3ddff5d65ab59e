//! The procurement tree, and the attacks on it.

use crate::forger::{Holder, approval, budget, uses};
use crate::scene::{END, Request, START, Scene, at_once, count, on_every_store, verdict};
use mandat::{Key, Outcome, State};
use serde_json::{Value, json};

const SENSOR: &str = "category:sensors/product:TS-200";

struct Procurement {
    root: Holder,
    research: Holder,
    negotiation: Holder,
    ordering: Holder,
}

fn procurement(scene: &Scene) -> Procurement {
    let root = scene.root(json!({
        "actions": ["catalog.search", "offer.request", "order.create"],
        "resources": ["category:sensors"],
        "counterparties": ["supplier:A", "supplier:B", "supplier:C"],
        "constraints": {"max_budget": "10000.00", "max_unit_price": "850.00",
                        "destinations": ["plant:7"], "max_delegation_depth": 2},
    }));
    let research =
        root.child(json!({"actions": ["catalog.search"], "constraints": {"max_budget": "0"}}));
    let orderer = Key::generate();
    let negotiation = root.child(json!({
        "actions": ["offer.request", "order.create"], "expires_at": END - 600,
        "delegate_only": {"actions": ["order.create"], "to": [orderer.public()]},
        "counterparties": ["supplier:A", "supplier:B"],
    }));
    let terms = json!({
        "actions": ["order.create"], "counterparties": ["supplier:B"], "resources": [SENSOR],
        "constraints": {"max_budget": "4200.00", "max_uses": 1, "destinations": ["plant:7"]},
    });
    let ordering = negotiation.child_for(&orderer, terms);
    assert_eq!(scene.allocate(&ordering), "ok");
    Procurement { root, research, negotiation, ordering }
}

fn order<'s>(scene: &'s Scene, holder: &Holder) -> Request<'s> {
    scene.pay(holder, "4200.00").action("order.create").args(json!({"quantity": 5})).facts(json!({
        "resource": SENSOR, "counterparty": "supplier:B", "destination": "plant:7",
        "unit_price": "840.00",
    }))
}

#[test]
fn the_ordering_agent_buys_once_and_does_nothing_else() {
    on_every_store(|scene| {
        let Procurement { root, research, negotiation, ordering } = procurement(scene);
        let free = json!({"amount": null, "unit_price": null, "destination": null});
        let search = |holder| order(scene, holder).action("catalog.search").facts(free.clone());
        let buy = order(scene, &ordering);
        assert_eq!(search(&research).verdict(), "allow");
        assert_eq!(search(&ordering).verdict(), "ACTION_NOT_ALLOWED");
        assert_eq!(order(scene, &negotiation).verdict(), "ACTION_NOT_ALLOWED");
        let from_c = buy.clone().facts(json!({"counterparty": "supplier:C"}));
        assert_eq!(from_c.verdict(), "COUNTERPARTY_NOT_ALLOWED");
        let to_plant_9 = buy.clone().facts(json!({"destination": "plant:9"}));
        assert_eq!(to_plant_9.verdict(), "DESTINATION_NOT_ALLOWED");
        buy.spend();
        assert_eq!(buy.verdict(), "BUDGET_EXCEEDED USES_EXHAUSTED");
        assert_eq!([scene.budget_left(&root), scene.budget_left(&ordering)], ["5800", "0"]);
    });
}

fn assert_children_refused(cases: &[(Value, &str)]) {
    on_every_store(|scene| {
        let root = procurement(scene).root;
        for (terms, code) in cases {
            let child = root.child(terms.clone());
            assert_eq!(order(scene, &child).verdict(), *code, "{terms}");
            assert_eq!(scene.allocate(&child), *code, "{terms}");
        }
    });
}

#[test]
fn a_child_cannot_add_an_action() {
    let terms = json!({"actions": ["order.create", "payment.send"]});
    assert_children_refused(&[(terms, "AUTHORITY_AMPLIFICATION")]);
}

#[test]
fn a_child_cannot_widen_a_resource_by_a_wildcard_or_a_shared_prefix() {
    assert_children_refused(&[
        (json!({"resources": ["*"]}), "MALFORMED"),
        (json!({"resources": ["category:sensors/*"]}), "MALFORMED"),
        (json!({"resources": ["category:sensors/../category:arms"]}), "MALFORMED"),
        (json!({"resources": ["category:sensors-military"]}), "AUTHORITY_AMPLIFICATION"),
    ]);
}

#[test]
fn siblings_cannot_clone_capacity_one_after_the_other() {
    on_every_store(|scene| {
        for (terms, euros, code) in
            [(budget(100), 100, "BUDGET_EXCEEDED"), (uses(1), 0, "USES_EXHAUSTED")]
        {
            let root = scene.root(terms.clone());
            let [first, second] = [(); 2].map(|()| root.child(terms.clone()));
            scene.pay(&first, euros).spend();
            assert_eq!(scene.pay(&second, euros).verdict(), code);
            assert_eq!(scene.allocate(&second), "ALLOCATION_EXCEEDS_REMAINING");
        }
    });
}

#[test]
fn siblings_cannot_clone_capacity_at_the_same_moment() {
    on_every_store(|scene| {
        for (terms, euros, code) in
            [(budget(100), 10, "BUDGET_EXCEEDED"), (uses(10), 0, "USES_EXHAUSTED")]
        {
            let root = scene.root(terms.clone());
            let calls = [(); 20].map(|()| scene.pay(&root.child(terms.clone()), euros).text());
            let verdicts = scene.race(&calls);
            assert_eq!((count(&verdicts, "allow"), count(&verdicts, code)), (10, 10));
        }
        let root = scene.root(json!({}));
        let children = [(); 8].map(|()| root.child(budget(30)));
        let answers = at_once(&children, |child| scene.allocate(child));
        assert_eq!(count(&answers, "ok"), 3);
        assert_eq!(count(&answers, "ALLOCATION_EXCEEDS_REMAINING"), 5);
    });
}

#[test]
fn a_child_cannot_start_before_its_parent_or_end_after_it() {
    assert_children_refused(&[
        (json!({"not_before": START - 31}), "AUTHORITY_AMPLIFICATION"),
        (json!({"expires_at": END + 1}), "AUTHORITY_AMPLIFICATION"),
    ]);
}

#[test]
fn depth_cannot_be_laundered() {
    on_every_store(|scene| {
        let ordering = procurement(scene).ordering;
        for terms in [json!({}), json!({"constraints": {"max_delegation_depth": 2}})] {
            let child = ordering.child_for(&ordering.key, terms);
            assert_eq!(order(scene, &child).verdict(), "AUTHORITY_AMPLIFICATION");
        }
        let own_root = scene.root_signed_by(&ordering.key, json!({}));
        assert_eq!(scene.pay(&own_root, 1).verdict(), "ROOT_UNTRUSTED");
        let appended = format!("{}~{}", ordering.chain, own_root.chain);
        assert_eq!(scene.pay(&Holder { chain: appended, ..own_root }, 1).verdict(), "CHAIN_BROKEN");
    });
}

#[test]
fn an_unknown_constraint_is_refused_and_never_skipped() {
    let unknown = ["max_weight", "arguments", "attribute", "quota", "MAX_BUDGET"];
    assert_children_refused(
        &unknown.map(|name| (json!({"constraints": {name: {}}}), "UNKNOWN_FIELD")),
    );
}

#[test]
fn revoking_an_ancestor_stops_a_call_even_between_decision_and_dispatch() {
    on_every_store(|scene| {
        let Procurement { root, negotiation, ordering, .. } = procurement(scene);
        let buy = order(scene, &ordering);
        let id = buy.reserve();
        scene.ledger.revoke(negotiation.id).unwrap();
        assert_eq!(buy.dispatch(id), "REVOKED");
        assert_eq!(scene.state(id), State::Released);
        assert_eq!(buy.verdict(), "REVOKED");
        assert_eq!(scene.budget_left(&root), "10000");
    });
}

#[test]
fn neither_a_mandate_nor_a_proof_works_at_another_audience() {
    on_every_store(|scene| {
        let root = scene.root(json!({"audiences": ["gate:a", "gate:b"]}));
        let [a, b, c] = ["gate:a", "gate:b", "gate:c"].map(|name| scene.at_gate(name));
        let for_a = a.pay(&root, 1).text();
        assert_eq!(b.verdict(&for_a), "AUDIENCE_NOT_ALLOWED");
        assert_eq!(a.verdict(&for_a), "allow");
        assert_eq!(c.pay(&root, 1).verdict(), "AUDIENCE_NOT_ALLOWED");
        assert_eq!(scene.pay(&root, 1).verdict(), "AUDIENCE_NOT_ALLOWED");
        assert_eq!(a.pay(&scene.root(json!({})), 1).verdict(), "AUDIENCE_NOT_ALLOWED");
        let only_a = root.child(json!({"audiences": ["gate:a"]}));
        assert_eq!(b.pay(&only_a, 1).verdict(), "AUDIENCE_NOT_ALLOWED");
    });
}

#[test]
fn a_worker_that_dies_before_the_commit_is_not_followed_by_a_second_purchase() {
    on_every_store(|scene| {
        let root = procurement(scene).root;
        let permit = scene.ledger.begin(&order(scene, &root.child(json!({}))).typed()).unwrap();
        let id = permit.reservation();
        // A killed process runs no destructor.
        std::mem::forget(permit);
        scene.clock.advance(1000);
        assert_eq!(order(scene, &root.child(json!({}))).verdict(), "OUTCOME_UNKNOWN");
        let listed: Vec<_> = scene.ledger.unsettled().unwrap().iter().map(|r| r.id).collect();
        assert_eq!(listed, [id]);
        scene.ledger.settle(id, Outcome::Committed(None)).unwrap();
        assert_eq!(scene.ledger.balance(root.id).unwrap().budget.spent.to_string(), "4200");
    });
}

#[test]
fn of_workers_that_send_the_same_nonce_one_is_allowed() {
    on_every_store(|scene| {
        let root = scene.root(json!({}));
        let nonce = json!({"nonce": "the-very-same-nonce"});
        let verdicts =
            scene.race(&[(); 8].map(|()| scene.pay(&root, 1).proof(nonce.clone()).text()));
        assert_eq!((count(&verdicts, "allow"), count(&verdicts, "REPLAY")), (1, 7));
        let other_key = scene.pay(&root.child(json!({})), 1).proof(nonce);
        assert_eq!(other_key.verdict(), "allow", "nonces are kept for each signing key");
    });
}

#[test]
fn an_allow_serves_only_the_exact_call_that_was_decided() {
    on_every_store(|scene| {
        let Procurement { root, ordering, .. } = procurement(scene);
        let buy = order(scene, &ordering);
        for other in [
            buy.clone().args(json!({"quantity": 6})),
            buy.clone().action("offer.request"),
            buy.clone().facts(json!({"amount": "4199"})),
            buy.clone().facts(json!({"destination": "plant:9"})),
            buy.clone().proof(json!({"purpose": "fun"})),
            buy.clone().proof(json!({"idempotency_key": "k"})),
            order(scene, &root),
        ] {
            let id = buy.reserve();
            assert_eq!(other.dispatch(id), "REQUEST_MISMATCH");
            assert_eq!(scene.state(id), State::Released);
        }
    });
}

#[test]
fn an_approval_does_not_survive_a_change_of_amount() {
    on_every_store(|scene| {
        let person = Key::generate();
        let rule = json!({"actions": "any", "approvers": [person.public()], "required": 1});
        let pay = scene.pay(&scene.root(json!({"constraints": {"approval": [rule]}})), 40);
        let asked = pay.decide();
        assert_eq!(verdict(&asked), "APPROVAL_REQUIRED");
        let pay =
            pay.call(json!({"approvals": [approval(&person, asked.input_digest.unwrap(), END)]}));
        assert_eq!(pay.clone().facts(json!({"amount": "41"})).verdict(), "APPROVAL_REQUIRED");
        assert_eq!(pay.verdict(), "allow");
    });
}
