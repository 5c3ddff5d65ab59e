//! What a guard must do besides running its tool.

use crate::bundle::rule;
use crate::scene::{Scene, denial, on_every_store};
use mandat::{Guard, GuardError, Mandate, Mapping, State, Usage};
use serde_json::{Value, json};
use std::sync::{Mutex, mpsc};

fn obliged(scene: &Scene, obligation: Value) -> Mandate {
    scene.govern(json!({
        "tools": {"pay": {"mapping": {"amount": "10", "currency": "EUR"}}},
        "rules": [rule(json!({"effect": "oblige", "obligations": [obligation]}))],
    }));
    scene.issue(json!({}))
}

fn echo(scene: &Scene) -> Guard<Value, Value, ()> {
    scene.ledger.guard("pay", |args, _| Ok(args))
}

/// Whether the tool was started, and what became of its reservation.
#[track_caller]
fn unmet(scene: &Scene, result: Result<Value, GuardError<Value, ()>>) -> (bool, State) {
    assert!(!format!("{result:?}").contains("confidential"));
    let Err(GuardError::Obligation { ran, reservation, .. }) = result else { panic!("{result:?}") };
    (ran, scene.state(reservation))
}

#[test]
fn a_gate_with_no_handler_is_denied_before_the_tool_runs() {
    on_every_store(|scene| {
        let buyer = obliged(scene, json!({"type": "notify"}));
        assert_eq!(
            denial(echo(scene).redacting().call(&buyer, json!(1))),
            "OBLIGATION_UNSUPPORTED"
        );
        assert_eq!(buyer.balance().unwrap().budget.available.to_string(), "100");
    });
}

#[test]
fn redaction_finds_fields_at_any_depth_and_withholds_text() {
    on_every_store(|scene| {
        let buyer = obliged(scene, json!({"type": "redact", "fields": ["email", "card.number"]}));
        let pay = echo(scene).redacting();
        let result = json!({"rows": [{"EMail": "a", "card": [{"number": 1}], "number": 2}]});
        let redacted = json!({"rows": [{"EMail": null, "card": [{"number": null}], "number": 2}]});
        assert_eq!(pay.call(&buyer, result).unwrap(), redacted);
        let text = json!(r#"{"email": "confidential"}"#);
        assert_eq!(unmet(scene, pay.call(&buyer, text)), (true, State::Committed));
    });
}

#[test]
fn what_a_call_really_took_is_read_before_redaction() {
    on_every_store(|scene| {
        obliged(scene, json!({"type": "redact", "fields": ["took"]}));
        let buyer = scene.issue(crate::quotas::quota(json!({})));
        let took = |result: &Value| (result["took"].as_u64().unwrap() as u32).into();
        let pay = echo(scene).mapping(Mapping::parse(r#"{"usage": {"tokens": 50}}"#).unwrap());
        let pay = pay.final_usage(move |result| Usage::new().with("tokens", took(result)));
        pay.final_amount(took).redacting().call(&buyer, json!({"took": 7})).unwrap();
        let balance = buyer.balance().unwrap();
        assert_eq!(
            [balance.budget.available.to_string(), balance.quotas[0].available.to_string()],
            ["93"; 2]
        );
    });
}

#[test]
fn a_tool_that_outlasts_its_time_limit_is_given_up_and_held() {
    on_every_store(|scene| {
        let buyer = obliged(scene, json!({"type": "time_limit", "seconds": 0.005}));
        let (_until_the_test_ends, never) = mpsc::channel();
        let never = Mutex::new(never);
        let pay = scene
            .ledger
            .guard("pay", move |_: Value, _| never.lock().unwrap().recv().map_err(drop));
        assert_eq!(unmet(scene, pay.time_limited().call(&buyer, json!(1))), (true, State::Held));
    });
}

#[test]
fn a_handler_that_fails_stops_the_tool_or_withholds_its_result() {
    on_every_store(|scene| {
        let buyer = obliged(scene, json!({"type": "stamp", "text": "internal"}));
        let stamped =
            echo(scene).after("stamp", |it, result| Ok::<_, ()>(json!([it.get("text"), result])));
        assert_eq!(stamped.call(&buyer, json!(1)).unwrap(), json!(["internal", 1]));

        let before = echo(scene).before("stamp", |_, _| Err("confidential"));
        assert_eq!(unmet(scene, before.call(&buyer, json!(2))), (false, State::Released));
        let after = echo(scene).after("stamp", |_, _| Err("confidential"));
        assert_eq!(
            unmet(scene, after.call(&buyer, json!("confidential"))),
            (true, State::Committed)
        );
    });
}
