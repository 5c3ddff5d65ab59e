//! A child is equal to its parent or narrower, in every field.

use crate::forger::{ABSENT, Holder, budget, patched, uses};
use crate::scene::{END, START, Scene, on_every_store, verdict};
use mandat::Key;
use serde_json::{Value, json};

fn stating(path: &str, value: Value) -> Value {
    path.rsplit('.').fold(value, |inner, name| json!({name: inner}))
}

fn bounded_root(scene: &Scene) -> Holder {
    scene.root(json!({
        "resources": ["db:prod/table:a"], "counterparties": ["a"], "purposes": ["a"],
        "constraints": {"destinations": ["a"], "max_unit_price": "5", "max_uses": 5},
    }))
}

#[test]
fn every_way_to_widen_a_field_is_refused_and_named() {
    let mut cases = vec![
        ("resources", json!(["db:prod"])),
        ("resources", json!(["db:prod/table:ab"])),
        ("resources", json!(["db:prod/table:a/row:1", "db:prod/table:b"])),
        ("not_before", json!(START - 31)),
        ("not_before", json!(END + 1)),
        ("expires_at", json!(END + 1)),
        ("expires_at", json!(START - 31)),
        ("constraints.currency", json!("USD")),
        ("constraints.currency", json!("eur")),
        ("constraints.max_budget", json!("100.000000001")),
        ("constraints.max_budget", json!("any")),
        ("constraints.max_unit_price", json!("5.000000001")),
        ("constraints.max_unit_price", json!("any")),
        ("constraints.max_uses", json!(6)),
        ("constraints.max_uses", json!("any")),
        ("constraints.max_delegation_depth", json!(3)),
        ("constraints.max_delegation_depth", json!(u64::MAX)),
    ];
    let sets = [
        "actions",
        "resources",
        "counterparties",
        "purposes",
        "audiences",
        "constraints.destinations",
    ];
    for set in sets {
        let values = [json!("any"), json!(["any"]), json!(["a", "b"]), json!(["A"]), json!(["a "])];
        cases.extend(values.map(|value| (set, value)));
    }
    on_every_store(|scene| {
        let root = bounded_root(scene);
        for (path, value) in &cases {
            let child = root.child(stating(path, value.clone()));
            let decision = scene.pay(&child, 1).decide();
            assert_eq!(verdict(&decision), "AUTHORITY_AMPLIFICATION", "{path}: {value}");
            let named: Vec<_> = decision.issues.iter().map(|i| (&*i.path, i.mandate)).collect();
            assert_eq!(named, [(*path, Some(child.id))], "{value}");
        }
    });
}

#[test]
fn a_child_may_restate_or_narrow_every_field() {
    on_every_store(|scene| {
        let root = bounded_root(scene);
        for (path, value) in [
            ("actions", json!(["pay"])),
            ("actions", json!([])),
            ("resources", json!(["db:prod/table:a", "db:prod/table:a/row:1"])),
            ("audiences", json!([scene.ledger.id()])),
            ("not_before", json!(START - 30)),
            ("expires_at", json!(END)),
            ("constraints.currency", json!("EUR")),
            ("constraints.max_unit_price", json!("5.00")),
            ("constraints.max_budget", json!("100.00")),
            ("constraints.max_uses", json!(5)),
            ("constraints.max_delegation_depth", json!(2)),
        ] {
            assert_eq!(scene.allocate(&root.child(stating(path, value))), "ok", "{path}");
        }
    });
}

#[test]
fn what_a_root_omits_a_child_cannot_claim() {
    on_every_store(|scene| {
        let root = scene.root(json!({"constraints": {"currency": ABSENT, "max_budget": ABSENT}}));
        for (path, value) in [
            ("resources", json!(["a"])),
            ("counterparties", json!(["a"])),
            ("purposes", json!(["a"])),
            ("constraints.destinations", json!(["a"])),
            ("constraints.currency", json!("EUR")),
            ("constraints.max_budget", json!("0.01")),
        ] {
            let child = root.child(stating(path, value));
            assert_eq!(scene.pay(&child, 0).verdict(), "AUTHORITY_AMPLIFICATION", "{path}");
        }
        let no_depth = scene.root(json!({"constraints": {"max_delegation_depth": ABSENT}}));
        assert_eq!(scene.pay(&no_depth.child(json!({})), 0).verdict(), "AUTHORITY_AMPLIFICATION");
    });
}

#[test]
fn a_wide_middle_link_is_refused_though_the_leaf_is_narrow_again() {
    on_every_store(|scene| {
        let leaf = scene.root(json!({})).child(budget(101)).child(budget(1));
        assert_eq!(scene.pay(&leaf, 1).verdict(), "AUTHORITY_AMPLIFICATION");
        let past_a_silent_link =
            scene.root(json!({})).child(budget(10)).child(json!({})).child(budget(11));
        assert_eq!(scene.pay(&past_a_silent_link, 1).verdict(), "AUTHORITY_AMPLIFICATION");
    });
}

#[test]
fn a_widening_shows_both_values_and_the_chain() {
    on_every_store(|scene| {
        let root = scene.root(stating("constraints.destinations", json!(["plant:7"])));
        let child = root.child(stating("constraints.destinations", json!(["plant:9"])));
        let decision = json!(scene.pay(&child, 1).decide());
        let expected = json!({"path": "constraints.destinations", "code": "child_not_subset",
                              "mandate": child.id, "parent": ["plant:7"], "child": ["plant:9"]});
        assert_eq!(patched(decision["issues"][0].clone(), expected), decision["issues"][0]);
        assert_eq!(decision["evaluated_chain"], json!([root.id, child.id]));
        assert_eq!(decision["effect"], "deny");
    });
}

#[test]
fn an_empty_list_or_a_zero_allows_nothing() {
    on_every_store(|scene| {
        let open = json!({"resources": "any", "counterparties": "any", "purposes": "any",
                          "constraints": {"destinations": "any"}});
        let facts =
            json!({"resource": "a", "counterparty": "a", "destination": "a", "unit_price": "1"});
        for (terms, code) in [
            (json!({"actions": []}), "ACTION_NOT_ALLOWED"),
            (json!({"resources": []}), "RESOURCE_NOT_ALLOWED"),
            (json!({"counterparties": []}), "COUNTERPARTY_NOT_ALLOWED"),
            (json!({"purposes": []}), "PURPOSE_NOT_ALLOWED"),
            (json!({"audiences": []}), "AUDIENCE_NOT_ALLOWED"),
            (stating("constraints.destinations", json!([])), "DESTINATION_NOT_ALLOWED"),
            (stating("constraints.max_unit_price", json!("0")), "UNIT_PRICE_EXCEEDED"),
            (budget(0), "BUDGET_EXCEEDED"),
            (uses(0), "USES_EXHAUSTED"),
            (json!({}), "allow"),
        ] {
            let as_root = scene.root(patched(open.clone(), terms.clone()));
            for holder in [as_root, scene.root(open.clone()).child(terms.clone())] {
                let pay = scene.pay(&holder, 1).facts(facts.clone()).proof(json!({"purpose": "a"}));
                assert_eq!(pay.verdict(), code, "{terms}");
            }
        }
    });
}

#[test]
fn a_link_hangs_only_from_the_parent_that_it_names_and_whose_holder_signed_it() {
    on_every_store(|scene| {
        let (root, other) = (scene.root(json!({})), scene.root(json!({})));
        let (middle, stranger) = (root.child(json!({})), Key::generate());
        let leaf = middle.child(json!({}));
        // The links are now cached, which must not let them be joined in another way.
        assert_eq!(scene.pay(&leaf, 1).verdict(), "allow");
        let links: Vec<&str> = leaf.chain.split('~').collect();
        let joined = |links: &[&str]| Holder { chain: links.join("~"), ..leaf.clone() };
        for holder in [
            Holder::link(Some(&root), &stranger, stranger.clone(), json!({})),
            Holder::link(Some(&root), &scene.org, stranger.clone(), json!({})),
            root.child(json!({"parent": other.id})),
            joined(&[links[0], links[2]]),
            joined(&[links[1], links[2]]),
            joined(&[links[1], links[0], links[2]]),
            joined(&[&other.chain, links[1], links[2]]),
        ] {
            assert_eq!(scene.pay(&holder, 1).verdict(), "CHAIN_BROKEN");
        }
    });
}

#[test]
fn links_with_one_name_and_one_key_still_have_their_own_counters() {
    on_every_store(|scene| {
        let (root, key) = (scene.root(json!({})), Key::generate());
        let [first, twin] = [(); 2].map(|()| root.child_for(&key, budget(10)));
        scene.pay(&first, 10).spend();
        scene.pay(&twin, 4).spend();
        assert_eq!([&first, &twin, &root].map(|h| scene.budget_left(h)), ["0", "6", "86"]);
    });
}
