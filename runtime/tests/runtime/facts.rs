//! A fact is a value, `null` or absent, and each has its own meaning against what a link states.

use crate::forger::ABSENT;
use crate::scene::on_every_store;
use mandat::{Key, Mapping};
use serde_json::{Value, json};

#[test]
fn a_named_fact_follows_the_table() {
    type State = fn(Value) -> Value;
    let dimensions: [(&str, State, &str); 3] = [
        ("resource", |set| json!({"resources": set}), "RESOURCE_NOT_ALLOWED"),
        ("counterparty", |set| json!({"counterparties": set}), "COUNTERPARTY_NOT_ALLOWED"),
        (
            "destination",
            |set| json!({"constraints": {"destinations": set}}),
            "DESTINATION_NOT_ALLOWED",
        ),
    ];
    on_every_store(|scene| {
        for (fact, state, refused) in dimensions {
            let (any, omitted) = (scene.root(state(json!("any"))), scene.root(json!({})));
            let listed = scene.root(state(json!(["a", "b"])));
            let in_the_middle = any.child(state(json!(["a", "b"]))).child(json!({}));
            let columns = [&listed, &in_the_middle, &any, &omitted];
            for (value, expected) in [
                (json!("a"), ["allow", "allow", "allow", refused]),
                (json!(["a", "b"]), ["allow", "allow", "allow", refused]),
                (json!(["a", "c"]), [refused, refused, "allow", refused]),
                (json!(null), ["allow"; 4]),
                (json!(ABSENT), ["FACT_MISSING", "FACT_MISSING", "allow", "allow"]),
                (json!([]), ["MALFORMED"; 4]),
            ] {
                let verdicts =
                    columns.map(|h| scene.pay(h, 0).facts(json!({fact: value})).verdict());
                assert_eq!(verdicts, expected, "{fact}: {value}");
            }
        }
    });
}

#[test]
fn money_follows_the_table() {
    let bare = json!({"currency": ABSENT, "max_budget": ABSENT});
    let above = json!([{"actions": "any", "above": "5", "approvers": [Key::generate().public()], "required": 1}]);
    let price = json!({"max_unit_price": "5"});
    let cases = [
        (json!({}), json!({"amount": null, "currency": ABSENT}), "allow"),
        (json!({}), json!({"amount": ABSENT}), "FACT_MISSING"),
        (json!({"max_budget": "any"}), json!({"amount": ABSENT}), "FACT_MISSING"),
        (json!({"currency": ABSENT, "max_budget": "0"}), json!({"amount": ABSENT}), "FACT_MISSING"),
        (
            json!({"approval": above, "currency": ABSENT, "max_budget": ABSENT}),
            json!({"amount": ABSENT}),
            "FACT_MISSING",
        ),
        (bare.clone(), json!({"amount": ABSENT}), "allow"),
        (bare.clone(), json!({}), "CURRENCY_MISMATCH"),
        (bare, json!({"currency": ABSENT}), "CURRENCY_MISMATCH"),
        (json!({"max_budget": ABSENT}), json!({}), "BUDGET_EXCEEDED"),
        (json!({}), json!({"currency": "USD"}), "CURRENCY_MISMATCH"),
        (json!({}), json!({"currency": ABSENT}), "CURRENCY_MISMATCH"),
        (json!({}), json!({"amount": "0", "currency": "USD"}), "allow"),
        (
            json!({}),
            json!({"amount": "0", "unit_price": "1", "currency": "USD"}),
            "CURRENCY_MISMATCH",
        ),
        (json!({}), json!({"amount": "100.00"}), "allow"),
        (json!({}), json!({"amount": "100.000000001"}), "BUDGET_EXCEEDED"),
        (price.clone(), json!({"unit_price": "5.00"}), "allow"),
        (price.clone(), json!({"unit_price": "5.000000001"}), "UNIT_PRICE_EXCEEDED"),
        (price.clone(), json!({"unit_price": null}), "allow"),
        (price, json!({}), "FACT_MISSING"),
        (json!({"max_unit_price": "any"}), json!({}), "allow"),
    ];
    on_every_store(|scene| {
        for (constraints, facts, expected) in &cases {
            let root = scene.root(json!({"constraints": constraints}));
            let verdict = scene.pay(&root, 1).facts(facts.clone()).verdict();
            assert_eq!(verdict, *expected, "{constraints} and {facts}");
        }
    });
}

#[test]
fn a_purpose_follows_the_table_but_is_never_null() {
    on_every_store(|scene| {
        let roots = [json!(["a"]), json!("any"), json!(ABSENT)]
            .map(|set| scene.root(json!({"purposes": set})));
        for (purpose, expected) in [
            (json!("a"), ["allow", "allow", "PURPOSE_NOT_ALLOWED"]),
            (json!("b"), ["PURPOSE_NOT_ALLOWED", "allow", "PURPOSE_NOT_ALLOWED"]),
            (json!(ABSENT), ["FACT_MISSING", "allow", "allow"]),
            (json!(null), ["MALFORMED"; 3]),
        ] {
            let verdict = |root| scene.pay(root, 1).proof(json!({"purpose": purpose})).verdict();
            assert_eq!(roots.each_ref().map(verdict), expected, "{purpose}");
        }
    });
}

#[test]
fn a_cost_that_is_negative_or_not_a_decimal_is_never_free_or_a_refund() {
    on_every_store(|scene| {
        let root = scene.root(json!({}));
        scene.pay(&root, 10).spend();
        for amount in [json!("-1"), json!("NaN"), json!(""), json!("1e1"), json!(1), json!(true)] {
            let pay = scene.pay(&root, 0).facts(json!({"amount": amount}));
            assert_eq!(pay.verdict(), "MALFORMED", "{amount}");
        }
        assert_eq!(scene.budget_left(&root), "90");
    });
}

#[test]
fn a_resource_is_contained_by_whole_segments_only() {
    on_every_store(|scene| {
        let root = scene
            .root(json!({"resources": ["srv/data", "srv/data-old/x", "srv/data!", "caf\u{e9}"]}));
        for (resource, expected) in [
            ("srv/data", "allow"),
            ("srv/data/a/b", "allow"),
            ("srv/data-old/x/y", "allow"),
            ("srv", "RESOURCE_NOT_ALLOWED"),
            ("srv/data2", "RESOURCE_NOT_ALLOWED"),
            ("srv/data-old", "RESOURCE_NOT_ALLOWED"),
            ("SRV/data", "RESOURCE_NOT_ALLOWED"),
            ("cafe\u{301}", "RESOURCE_NOT_ALLOWED"),
            ("srv/data/../etc", "MALFORMED"),
            ("srv/data/./a", "MALFORMED"),
            ("srv/data//a", "MALFORMED"),
            ("srv/data/", "MALFORMED"),
        ] {
            let pay = scene.pay(&root, 0).facts(json!({"resource": resource}));
            assert_eq!(pay.verdict(), expected, "{resource}");
        }
    });
}

#[test]
fn an_argument_cannot_climb_out_of_its_place_in_a_resource() {
    on_every_store(|scene| {
        let root = scene.root(json!({"resources": ["srv/data"]}));
        let holder = scene.ledger.hold(&root.chain, root.key).unwrap();
        for (template, name, allowed) in [
            ("srv/data/{name}", "../etc", true),
            ("srv/data/{name}", "..", false),
            ("srv/{name}", "data/a", false),
            ("srv/{name:path}", "data/a", true),
            ("srv/{name:path}", "data/../etc", false),
            ("srv/{name:path}", "data/a\\..\\..\\etc", false),
        ] {
            let mapping =
                Mapping::parse(json!({"resource": template, "read_only": true}).to_string());
            let read =
                scene.ledger.guard("pay", |_: Value, _| Ok::<_, ()>(())).mapping(mapping.unwrap());
            assert_eq!(
                read.call(&holder, json!({"name": name})).is_ok(),
                allowed,
                "{template} of {name}"
            );
        }
    });
}
