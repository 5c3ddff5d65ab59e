//! Observe mode blocks nothing, and what it saw becomes a draft.

use crate::bundle::{review, rule};
use crate::scene::{Scene, denial, on_every_store, outcome};
use mandat::{BusinessState, Draft, EventKind, Facts, Guard, Key, Ledger, Mapping};
use serde_json::{Value, json};
use std::time::Duration;

fn echo(ledger: &Ledger, action: &str, mapping: Value) -> Guard<Value, Value, ()> {
    ledger.guard(action, |args, _| Ok(args)).mapping(Mapping::parse(mapping.to_string()).unwrap())
}

fn payment(ledger: &Ledger) -> Guard<Value, Value, ()> {
    echo(ledger, "pay", json!({"amount": "{euros}", "currency": "EUR"}))
}

#[test]
fn a_denial_is_recorded_takes_nothing_and_stops_only_the_other_handles() {
    on_every_store(|scene| {
        let (buyer, observed) = (scene.issue(json!({})), payment(&scene.ledger.observing("agent")));
        for _ in 0..2 {
            observed.call(&buyer, json!({"euros": 60})).unwrap();
        }
        assert_eq!(
            denial(payment(&scene.ledger).call(&buyer, json!({"euros": 60}))),
            "BUDGET_EXCEEDED"
        );
        let decisions =
            scene.ledger.events(100).unwrap().into_iter().filter_map(|it| match it.kind {
                EventKind::Decided { decision, .. } => {
                    Some((decision.is_allowed(), decision.observed))
                }
                _ => None,
            });
        assert_eq!(decisions.collect::<Vec<_>>(), [(true, true), (false, true), (false, false)]);
        assert_eq!(buyer.balance().unwrap().budget.spent.to_string(), "60");
        assert_eq!(scene.ledger.unsettled().unwrap(), []);
    });
}

#[test]
fn nobody_is_asked_for_approval_and_no_obligation_is_carried_out() {
    on_every_store(|scene| {
        let large = review(
            &Key::generate(),
            json!({"name": "large", "when": {"amount": {"range": {"above": 5}}}}),
        );
        let redact =
            json!({"effect": "oblige", "obligations": [{"type": "redact", "fields": ["euros"]}]});
        scene.govern(json!({"rules": [large, rule(redact)]}));
        let (buyer, pay) =
            (scene.issue(json!({})), payment(&scene.ledger.observing("agent")).redacting());
        for args in [json!({"euros": 1}), json!({"euros": 9})] {
            assert_eq!(pay.call(&buyer, args.clone()).unwrap(), args);
        }
        assert_eq!(scene.ledger.approval_requests().unwrap(), []);
    });
}

#[test]
fn no_failure_of_a_mandate_a_look_up_the_arguments_or_the_ledger_stops_the_tool() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger.db");
    let scene = Scene::in_file(&path);
    let (buyer, ledger, args) =
        (scene.issue(json!({})), scene.ledger.observing("agent"), json!({"euros": 1}));
    payment(&ledger).call(None, args.clone()).unwrap();
    payment(&ledger).call(&buyer, json!({})).unwrap();
    payment(&ledger).facts(|_| Err::<Facts, _>(())).call(&buyer, args.clone()).unwrap();
    let stateless =
        payment(&ledger).state(Duration::from_secs(60), |_| Err::<BusinessState, _>(()));
    stateless.call(&buyer, args.clone()).unwrap();
    ledger.guard("pay", |_: f64, _| Ok::<_, ()>(())).call(&buyer, f64::NAN).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute("DROP TABLE records", []).unwrap();
    payment(&ledger).call(&buyer, args).unwrap();
}

#[test]
fn a_suggested_draft_covers_what_was_seen_and_no_more() {
    on_every_store(|scene| {
        let order = json!({
            "resource": "product:{sku}", "counterparty": "supplier:{from}", "destination": null,
            "unit_price": "{price}", "amount": "{price} * {count}", "currency": "EUR",
            "attributes": {"region": "{region}"},
        });
        let search = json!({"resource": "catalog", "counterparty": null, "read_only": true, "usage": {"rows": "{rows}"}});
        let first = json!({"sku": "a", "from": "A", "price": 2.5, "count": 3, "region": "eu"});
        let second = json!({"sku": "b", "from": "B", "price": 4, "count": 1, "region": "uk"});
        let seen = [
            ("pay", &order, first),
            ("pay", &order, second),
            ("search", &search, json!({"rows": 20})),
        ];
        assert_eq!(outcome(scene.ledger.suggest("agent", 100)), "NOT_FOUND");
        for (action, mapping, args) in seen.clone() {
            echo(&scene.ledger.observing("agent"), action, mapping.clone())
                .call(None, args)
                .unwrap();
        }
        payment(&scene.ledger.observing("another")).call(None, json!({"euros": 500})).unwrap();

        let suggestion = scene.ledger.suggest("agent", 100).unwrap();
        let draft = Draft::parse(json!(suggestion.draft).to_string()).unwrap().sponsor("team");
        let mandate = scene.ledger.issue(&scene.org, draft).unwrap();
        let call = |(action, mapping, args): &(&str, &Value, Value), change: Value| {
            let args = crate::forger::patched(args.clone(), change);
            denial(echo(&scene.ledger, action, (*mapping).clone()).call(&mandate, args))
        };
        for (change, expected) in [
            (json!({"sku": "c"}), "RESOURCE_NOT_ALLOWED"),
            (json!({"from": "C"}), "COUNTERPARTY_NOT_ALLOWED"),
            (json!({"price": 4.01}), "UNIT_PRICE_EXCEEDED"),
            (json!({"count": 5}), "BUDGET_EXCEEDED"),
            (json!({"region": "us"}), "ATTRIBUTE_NOT_ALLOWED"),
        ] {
            assert_eq!(call(&seen[0], change), expected);
        }
        assert_eq!(call(&seen[2], json!({"rows": 21})), "QUOTA_EXCEEDED");
        assert_eq!(seen.each_ref().map(|it| call(it, json!({}))), ["not denied"; 3]);
        assert_eq!(call(&seen[2], json!({"rows": 0})), "USES_EXHAUSTED");
    });
}

#[test]
fn a_suggestion_leaves_out_what_was_denied_or_not_proven() {
    on_every_store(|scene| {
        let (root, observer) =
            (scene.root(json!({})), scene.through(scene.ledger.observing("agent")));
        scene.pay(&root, 10).spend();
        assert_eq!(scene.search(&root).verdict(), "ACTION_NOT_ALLOWED");
        let stranger = scene.root_signed_by(&Key::generate(), json!({}));
        assert_eq!(observer.pay(&stranger, 50).verdict(), "ROOT_UNTRUSTED");
        let draft = json!(scene.ledger.suggest("agent:any", 100).unwrap().draft);
        assert_eq!(
            (&draft["actions"], &draft["constraints"]["max_budget"]),
            (&json!(["pay"]), &json!("10"))
        );
    });
}
