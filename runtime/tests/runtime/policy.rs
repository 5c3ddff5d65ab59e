//! What a bundle's rules, catalog and classes do to a call.

use crate::bundle::{quorum, review, rule};
use crate::forger::ABSENT;
use crate::requests::{approve, ask};
use crate::scene::{Scene, denial, on_every_store, verdict};
use mandat::{BusinessState, Guard, Key, Mapping, Risk};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

const DENIED: &str = "POLICY_DENIED";

fn in_register() -> Value {
    rule(json!({"unless": {"attributes": {"status": {"equals": "active"}}}}))
}

fn priced() -> Value {
    json!({"amount": "{euros}", "currency": "EUR"})
}

fn payment(scene: &Scene) -> Guard<Value, (), ()> {
    scene.ledger.guard("pay", |_, _| Ok(())).mapping(Mapping::parse(priced().to_string()).unwrap())
}

#[test]
fn a_supplier_that_has_left_the_register_is_denied_and_the_decision_says_on_what() {
    on_every_store(|scene| {
        let digest = scene.govern(json!({"rules": [in_register()]}));
        let register =
            Arc::new(Mutex::new(json!({"attributes": {"status": "active"}, "version": 1})));
        let (buyer, read) = (scene.issue(json!({})), register.clone());
        let pay = payment(scene)
            .state(Duration::from_secs(60), move |_| BusinessState::of(&*read.lock().unwrap()));
        pay.call(&buyer, json!({"euros": 1})).unwrap();

        *register.lock().unwrap() = json!({"attributes": {"status": "removed"}, "version": 2});
        let Err(mandat::GuardError::Denied(denied)) = pay.call(&buyer, json!({"euros": 1})) else {
            panic!()
        };
        let kept = scene.ledger.explain(denied.id).unwrap().decision;
        assert_eq!((&*verdict(&kept), &*kept.issues[0].path), (DENIED, "rules.rule"));
        assert_eq!((kept.policy_digest, kept.risk), (Some(digest), Some(Risk::Critical)));
        assert_eq!(kept.state_version.as_deref(), Some("2"));
        assert_eq!(
            (kept.principal.as_deref(), kept.principal_blocked),
            (Some("team:plant-7"), false)
        );
    });
}

#[test]
fn a_supplier_that_leaves_after_the_approval_or_the_decision_is_denied_too() {
    on_every_store(|scene| {
        let person = Key::generate();
        scene.govern(json!({"rules": [in_register(), review(&person, json!({"name": "review"}))]}));
        let active = scene.pay(&scene.root(json!({})), 1).attributes(json!({"status": "active"}));
        let removed = active.clone().attributes(json!({"status": "removed"}));
        approve(scene, &person, ask(&active));
        assert_eq!(removed.verdict(), DENIED);
        assert_eq!(removed.dispatch(active.reserve()), DENIED);
    });
}

#[test]
fn a_look_up_that_hangs_is_denied_or_reviewed_as_policy_chooses() {
    on_every_store(|scene| {
        let (person, buyer) = (Key::generate(), scene.issue(json!({})));
        let (_until_the_test_ends, never) = mpsc::channel();
        let never = Mutex::new(never);
        let hanging =
            payment(scene).state(Duration::from_millis(5), move |_| never.lock().unwrap().recv());
        let pay = || denial(hanging.call(&buyer, json!({"euros": 1})));
        assert_eq!(pay(), "STATE_UNKNOWN");
        scene.govern(json!({"rules": [in_register()]}));
        assert_eq!(pay(), "STATE_UNKNOWN");

        let classes = json!({"critical": {"on_unknown_state": quorum(&person)}});
        scene.govern(json!({"version": 2, "rules": [in_register()], "risk": classes}));
        assert_eq!(pay(), "APPROVAL_REQUIRED");
        let request = scene.ledger.approval_requests().unwrap().remove(0);
        assert_eq!(request.call.state.failed.as_deref(), Some("timeout"));
        approve(scene, &person, request.input_digest);
        assert_eq!(pay(), "not denied");
    });
}

#[test]
fn a_review_stands_in_only_for_what_the_look_up_would_have_told() {
    on_every_store(|scene| {
        let large = rule(json!({"when": {"amount": {"range": {"above": 50}}}}));
        let classes = json!({"critical": {"on_unknown_state": quorum(&Key::generate())}});
        scene.govern(json!({"rules": [large], "risk": classes}));
        let region = json!({"region": {"equals": "eu", "optional": true}});
        for (terms, euros, expected) in [
            (json!({}), 50, "APPROVAL_REQUIRED"),
            (json!({}), 51, DENIED),
            (json!({"constraints": {"attributes": region}}), 1, "STATE_UNKNOWN"),
        ] {
            let pay = scene.pay(&scene.root(terms), euros);
            assert_eq!(pay.call(json!({"state": {"failed": "timeout"}})).verdict(), expected);
        }
    });
}

#[test]
fn what_a_rule_cannot_evaluate_counts_against_the_call() {
    let risky = json!({"attributes": {"risk": {"range": {"above": 5}}}});
    let state = |attributes| json!({"state": {"attributes": attributes}});
    let (to_b, dealing) =
        (json!({"counterparty": {"equals": "B"}}), |with| json!({"facts": {"counterparty": with}}));
    let elsewhere = json!({"destination": {"url": "https://example.org"}});
    let sending = |to| json!({"facts": {"destination": to}});
    let small = json!({"amount": {"range": {"max": 5}}});
    let cases = [
        ("when", &risky, state(json!({"risk": 5})), "allow"),
        ("when", &risky, state(json!({"risk": 6})), DENIED),
        ("when", &risky, state(json!({"rsik": 1})), DENIED),
        ("when", &risky, state(json!({"risk": "high"})), DENIED),
        ("unless", &risky, state(json!({"risk": 6})), "allow"),
        ("unless", &risky, state(json!({"risk": null})), DENIED),
        ("when", &to_b, dealing(json!(["A", "B"])), DENIED),
        ("when", &to_b, dealing(json!(null)), "allow"),
        ("when", &to_b, dealing(json!(ABSENT)), DENIED),
        ("unless", &to_b, dealing(json!(["A", "B"])), DENIED),
        ("unless", &to_b, dealing(json!("B")), "allow"),
        ("when", &elsewhere, sending("https://example.com"), "allow"),
        ("when", &elsewhere, sending("https://example.org./"), DENIED),
        ("when", &elsewhere, sending("https://a@example.org"), DENIED),
        ("unless", &small, json!({"facts": {"amount": null}}), "allow"),
    ];
    on_every_store(|scene| {
        let root =
            scene.root(json!({"counterparties": "any", "constraints": {"destinations": "any"}}));
        for (index, (side, conditions, call, expected)) in cases.iter().enumerate() {
            scene
                .govern(json!({"version": index + 1, "rules": [rule(json!({*side: conditions}))]}));
            let verdict = scene.pay(&root, 1).call(call.clone()).verdict();
            assert_eq!(verdict, *expected, "{side} {conditions} on {call}");
        }
    });
}

#[test]
fn neither_a_score_nor_an_approval_lifts_a_denial_and_policy_widens_no_mandate() {
    on_every_store(|scene| {
        let person = Key::generate();
        let when =
            json!({"name": "score", "when": {"scores": {"doubt": {"range": {"above": 0.5}}}}});
        scene.govern(json!({"rules": [in_register(), review(&person, when)]}));
        let root = scene.root(json!({}));
        let pay = scene.pay(&root, 1).call(json!({"state": {"scores": {"doubt": 0}}}));
        let digest = pay.decide().input_digest.unwrap();
        let approval = crate::forger::approval(&person, digest, crate::scene::END);
        assert_eq!(pay.call(json!({"approvals": [approval]})).verdict(), DENIED);
        ask(&scene.pay(&root, 1).attributes(json!({"status": "active"})));
        assert_eq!(scene.search(&root).verdict(), "ACTION_NOT_ALLOWED");
    });
}

#[test]
fn a_tool_that_is_not_listed_is_critical_or_denied_even_when_called_by_name() {
    on_every_store(|scene| {
        let root = scene.root(json!({"actions": "any"}));
        let hidden = scene.pay(&root, 0).action("hidden");
        for (terms, expected) in [
            (json!({"version": 1}), "allow"),
            (json!({"version": 2, "require": {"catalog": true}}), DENIED),
            (
                json!({"version": 3, "rules": [rule(json!({"actions": ABSENT, "risk": "critical"}))]}),
                DENIED,
            ),
        ] {
            scene.govern(terms);
            assert_eq!([hidden.verdict(), scene.search(&root).verdict()], [expected, "allow"]);
        }
    });
}

#[test]
fn a_guard_takes_the_catalogs_mapping_and_no_gate_may_contradict_it() {
    on_every_store(|scene| {
        let buyer = scene.issue(json!({}));
        let unmapped = scene.ledger.guard("pay", |_: Value, _| Ok::<_, ()>(()));
        scene.govern(json!({"tools": {"pay": {"mapping": priced()}}}));
        unmapped.call(&buyer, json!({"euros": 60})).unwrap();
        assert_eq!(denial(unmapped.call(&buyer, json!({"euros": 60}))), "BUDGET_EXCEEDED");

        let root = scene.root(json!({}));
        let stating = |euros| scene.pay(&root, euros).args(json!({"euros": 60})).verdict();
        assert_eq!([stating("1"), stating("60.00")], [DENIED, "allow"]);
    });
}

#[test]
fn false_in_the_catalog_declares_that_a_tool_has_no_such_fact() {
    on_every_store(|scene| {
        let buyer = scene.issue(json!({"constraints": {"destinations": ["plant:7"]}}));
        let pay = || denial(payment(scene).call(&buyer, json!({"euros": 1})));
        assert_eq!(pay(), "FACT_MISSING");
        scene.govern(json!({"tools": {"pay": {"mapping": {"destination": false}}}}));
        assert_eq!(pay(), "not denied");
    });
}
