//! Whatever a child allows, its parent allows: for random chains, also ones that widen.

use crate::forger::{ABSENT, Holder};
use crate::scene::{START, Scene};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use std::cell::Cell;

pub fn seeded(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(0x6d61_6e64_6174);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

/// Each field's values, from wide to narrow and then ones that are apart.
fn fields() -> Vec<(&'static str, Vec<Value>)> {
    let sets = |a: &str| vec![json!("any"), json!([a, "b"]), json!([a]), json!(["b"]), json!([])];
    let money = || vec![json!("any"), json!("10"), json!("5.5"), json!("5"), json!("0")];
    let resources =
        vec![json!("any"), json!(["a"]), json!(["a/x", "ab"]), json!(["a/x"]), json!(["ab"])];
    vec![
        ("/actions", sets("pay")),
        ("/resources", resources),
        ("/counterparties", sets("a")),
        ("/purposes", sets("a")),
        ("/audiences", sets("gate")),
        ("/not_before", [START - 20, START - 10, START, START + 1].map(Value::from).into()),
        ("/expires_at", [START + 20, START + 10, START + 1, START].map(Value::from).into()),
        ("/constraints/destinations", sets("a")),
        ("/constraints/max_budget", money()),
        ("/constraints/max_unit_price", money()),
        ("/constraints/max_uses", vec![json!("any"), json!(2), json!(1), json!(0)]),
        ("/constraints/currency", vec![json!("EUR"), json!("USD")]),
    ]
}

fn state(terms: &mut Value, path: &str, value: Value) {
    *path[1..].split('/').fold(terms, |terms, name| &mut terms[name]) = value;
}

/// A link that states a few fields, each at any of its values.
fn terms() -> impl Strategy<Value = Value> {
    let field = select(fields()).prop_flat_map(|(path, values)| (Just(path), select(values)));
    prop::collection::vec(field, 0..3).prop_map(|stated| {
        let mut terms = json!({});
        stated.into_iter().for_each(|(path, value)| state(&mut terms, path, value));
        terms
    })
}

fn call() -> impl Strategy<Value = (&'static str, Value, Value)> {
    let fact = |usual: &str, others: &[&str]| {
        let mut rare: Vec<_> = others.iter().map(|other| json!(other)).collect();
        rare.extend([json!(null), json!(ABSENT), json!(usual)]);
        prop_oneof![3 => Just(json!(usual)), 1 => select(rare)]
    };
    let names = (fact("a/x", &["a", "ab", "a/y"]), fact("a", &["b", "c"]), fact("a", &["b", "c"]));
    let money =
        (fact("5", &["0", "5.1", "11"]), fact("5", &["0", "5.1", "11"]), fact("EUR", &["USD"]));
    (select(vec!["pay", "pay", "b", "c"]), names, money, fact("a", &["b", "c"])).prop_map(
        |(
            action,
            (resource, counterparty, destination),
            (amount, unit_price, currency),
            purpose,
        )| {
            let facts = json!({"resource": resource, "counterparty": counterparty, "amount": amount,
                "destination": destination, "unit_price": unit_price, "currency": currency});
            (action, facts, json!({"purpose": purpose}))
        },
    )
}

#[test]
fn whatever_a_child_allows_its_parent_allows() {
    let (allowed, widened) = (Cell::new(0), Cell::new(0));
    let chains = (terms(), prop::collection::vec(terms(), 1..4), prop::collection::vec(call(), 4));
    let result = seeded(250).run(&chains, |(root, children, calls)| {
        let scene = Scene::in_memory().at_gate("gate");
        let mut widest = json!({});
        fields().into_iter().for_each(|(path, values)| state(&mut widest, path, values[0].clone()));
        let mut chain: Vec<Holder> = vec![scene.root(crate::forger::patched(widest, root))];
        children.into_iter().for_each(|terms| chain.push(chain[chain.len() - 1].child(terms)));
        for (action, facts, proof) in calls {
            let mut verdicts = Vec::new();
            for holder in &chain {
                let pay = scene.pay(holder, 0).action(action).facts(facts.clone());
                let decision = pay.proof(proof.clone()).decide();
                if let Some(id) = decision.reservation {
                    scene.ledger.cancel(id).unwrap();
                }
                verdicts.push(crate::scene::verdict(&decision));
            }
            for pair in verdicts.windows(2) {
                prop_assert!(pair[1] != "allow" || pair[0] == "allow", "{verdicts:?}");
                allowed.set(allowed.get() + u32::from(pair[1] == "allow"));
                widened.set(widened.get() + u32::from(pair[1] == "AUTHORITY_AMPLIFICATION"));
            }
        }
        Ok(())
    });
    result.unwrap();
    assert!(allowed.get() > 100 && widened.get() > 100, "{allowed:?} allowed, {widened:?} widened");
}
