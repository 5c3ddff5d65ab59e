//! From a tool's arguments to its facts.

use crate::forger::outcome;
use mandat_core::json::Value as Strict;
use mandat_core::{Error, Facts, Mapping};
use serde_json::{Value, json};

fn derive(mapping: &Value, args: &Value, looked_up: Option<Facts>) -> Result<Value, Error> {
    Ok(json!(Mapping::parse(mapping.to_string())?.facts(&Strict::of(args)?, looked_up)?))
}

#[test]
fn a_template_fills_its_fact_from_the_arguments() {
    for (fact, template, x, expected) in [
        ("resource", "dir/{x}", json!("a/b"), json!("dir/a%2Fb")),
        ("resource", "dir/{x}", json!("a%2Fb"), json!("dir/a%252Fb")),
        ("resource", "dir/{x}", json!("../etc"), json!("dir/..%2Fetc")),
        ("resource", "dir/{x}", json!("{x}"), json!("dir/{x}")),
        ("resource", "dir/{x:path}", json!("a/b"), json!("dir/a/b")),
        ("destination", "plant:{x}", json!(7), json!("plant:7")),
        ("destination", "plant:{x}", json!(7.0), json!("plant:7")),
        ("counterparty", "supplier:{x}", json!(["A", "B"]), json!(["supplier:A", "supplier:B"])),
        ("counterparty", "supplier:{x.id}", json!({"id": "A"}), json!("supplier:A")),
        ("amount", "{x} * 3", json!(0.1), json!("0.3")),
        ("amount", "{x}", json!(0.1 + 0.7 * 1e-30), json!("0.1")),
        ("amount", "{x.price} * {x.count}", json!({"price": "840.00", "count": 5}), json!("4200")),
        ("unit_price", "{x}", json!(9_007_199_254_740_993_u64), json!("9007199254740993")),
    ] {
        let facts = derive(&json!({fact: template}), &json!({"x": x}), None).unwrap();
        assert_eq!(facts, json!({fact: expected}), "{template} of {x}");
    }
}

#[test]
fn a_missing_or_null_argument_is_refused_and_never_becomes_a_null_fact() {
    for fact in ["resource", "counterparty", "destination", "amount", "unit_price", "currency"] {
        let unusable = [json!(null), json!([]), json!([null]), json!(""), json!(true), json!({})];
        for args in unusable.map(|x| json!({"x": x})).into_iter().chain([json!({}), json!([1])]) {
            assert!(derive(&json!({fact: "{x}"}), &args, None).is_err(), "{fact} of {args}");
        }
    }
}

#[test]
fn an_amount_that_is_negative_or_inexact_is_refused() {
    for x in [json!(-1), json!("-1"), json!("NaN"), json!(0.1 + 0.2), json!(1e18), json!(0.00001)] {
        let facts = derive(&json!({"amount": "{x} * {x}"}), &json!({"x": x}), None);
        assert_eq!(outcome(facts), "MALFORMED", "{x}");
    }
}

#[test]
fn an_argument_with_a_twin_in_another_letter_case_is_refused_by_name() {
    for twin in ["Price", "PRICE"] {
        let error = derive(&json!({"amount": "{price}"}), &json!({"price": 1, twin: 900}), None);
        assert!(error.unwrap_err().to_string().contains(twin));
    }
}

#[test]
fn null_is_declared_and_what_is_left_out_stays_absent() {
    let facts = |mapping| derive(&mapping, &json!({}), None).unwrap();
    assert_eq!(facts(json!({})), json!({}));
    assert_eq!(facts(json!({"resource": null})), json!({"resource": null}));
    let none = json!({"amount": null, "unit_price": null, "destination": null});
    assert_eq!(facts(json!({"read_only": true})), none);
}

#[test]
fn a_look_up_adds_facts_but_cannot_overrule_the_mapping() {
    let with_price =
        |mapping| derive(&mapping, &json!({}), Some(Facts::new().amount(5.into(), "EUR")));
    let both = json!({"resource": "a", "amount": "5", "currency": "EUR"});
    assert_eq!(with_price(json!({"resource": "a"})).unwrap(), both);
    for mapping in [json!({"amount": "1"}), json!({"amount": null}), json!({"read_only": true})] {
        assert_eq!(outcome(with_price(mapping)), "MALFORMED");
    }
}

#[test]
fn a_faulty_mapping_is_refused_before_any_call() {
    for (mapping, expected) in [
        (json!({"ammount": "{x}"}), "UNKNOWN_FIELD"),
        (json!({"resource": "a/{x"}), "MALFORMED"),
        (json!({"resource": "a/{}"}), "MALFORMED"),
        (json!({"resource": "a/{x:raw}"}), "MALFORMED"),
        (json!({"counterparty": "{x:path}"}), "MALFORMED"),
        (json!({"amount": "{x} + 1"}), "MALFORMED"),
        (json!({"amount": "{x}", "read_only": true}), "MALFORMED"),
    ] {
        assert_eq!(outcome(Mapping::parse(mapping.to_string())), expected, "{mapping}");
    }
    let mapping = Mapping::parse(r#"{"amount": "{prize}"}"#).unwrap();
    assert_eq!(outcome(mapping.check_parameters(&["price"])), "MALFORMED");
}

#[test]
fn a_list_cannot_multiply_a_long_argument_past_the_size_of_any_arguments() {
    let args = json!({"folder": "a".repeat(32 << 10), "file": vec!["b"; 1024]});
    let facts = derive(&json!({"resource": "{folder}/{file}"}), &args, None);
    assert_eq!(outcome(facts), "LIMIT_EXCEEDED");
}

#[test]
fn a_look_up_that_finds_nothing_does_not_make_the_call_free() {
    use mandat_core::json::{Dialect, Value};
    let nothing = Value::parse(br#"{"amount": null}"#).unwrap();
    let facts = |mapping| {
        let found = mandat_core::Facts::read(&nothing, Dialect::Draft).unwrap();
        mandat_core::Mapping::parse(mapping).unwrap().facts(&nothing, Some(found))
    };
    assert_eq!(facts("{}").unwrap_err().reason_codes(), [mandat_core::Reason::FactMissing]);
    assert_eq!(facts(r#"{"amount": null}"#).unwrap().amount, mandat_core::Fact::None);
}
