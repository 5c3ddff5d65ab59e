//! What approvals and dispatch bind to.

use crate::forger::{NOW, call, canonical, leaf_id, root, verify_call, with};
use mandat_core::Digest;
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn digest(chain: &str, proof: Value, fields: Value) -> Digest {
    verify_call(&call(chain, proof, fields)).unwrap().summary().input_digest
}

#[test]
fn it_is_the_digest_of_the_canonical_json_of_its_fields() {
    let chain = root(json!({}));
    let awkward = "\"\\/\u{0}\u{1f}\u{7f}\u{2028}e\u{301}\u{1f600}";
    let every_fact = json!({"resource": ["a/b", "c"], "counterparty": awkward, "destination": null,
                            "amount": "4200.5", "unit_price": "840", "currency": "EUR"});
    for (optional, facts) in
        [(json!({}), json!({})), (json!({"purpose": awkward, "idempotency_key": "k"}), every_fact)]
    {
        let covered = json!({"mandate": leaf_id(&chain), "audience": "gate", "action": "pay",
                             "args": Digest::of(br#"{"a":1,"b":2}"#), "facts": facts});
        let expected = canonical(with(covered, optional.clone()).to_string()).unwrap();
        let found = digest(&chain, optional, json!({"args": {"b": 2.0, "a": 1}, "facts": facts}));
        assert_eq!(found, Digest::of(expected.as_bytes()));
    }
}

#[test]
fn it_survives_signing_again_and_another_spelling_of_an_amount() {
    let chain = root(json!({}));
    let again =
        json!({"nonce": "another-nonce-entirely", "issued_at": NOW + 5, "expires_at": NOW + 9});
    assert_eq!(
        digest(&chain, json!({}), json!({"facts": {"amount": "5"}})),
        digest(&chain, again, json!({"facts": {"amount": "5.00"}}))
    );
}

#[test]
fn it_changes_with_each_field_that_it_covers() {
    let chain = root(json!({}));
    let proofs = [
        json!({}),
        json!({"audience": "a"}),
        json!({"purpose": "a"}),
        json!({"idempotency_key": "a"}),
    ];
    let mut calls = vec![
        json!({"action": "a"}),
        json!({"args": {"a": null}}),
        json!({"facts": {"currency": "1"}}),
    ];
    for fact in ["resource", "counterparty", "destination", "amount", "unit_price"] {
        calls.extend(
            [json!(null), json!("0"), json!("1")].map(|value| json!({"facts": {fact: value}})),
        );
    }
    let mut digests = vec![digest(&root(json!({"note": "another leaf"})), json!({}), json!({}))];
    digests.extend(proofs.map(|proof| digest(&chain, proof, json!({}))));
    digests.extend(calls.into_iter().map(|fields| digest(&chain, json!({}), fields)));
    assert_eq!(digests.iter().collect::<BTreeSet<_>>().len(), digests.len());
}
