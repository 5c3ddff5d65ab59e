//! A policy with ten rules for each of some actions.

use anyhow::Result;
use mandat::Bundle;
use mandat_bench::order::{ACTION, CATEGORY};
use serde_json::{Map, Value, json};

/// The first action is the one that is called.
pub fn bundle(actions: usize) -> Result<Bundle> {
    let others = (1..actions).map(|number| format!("tool.{number}"));
    let actions: Vec<String> = [ACTION.into()].into_iter().chain(others).collect();
    let tools: Map<_, _> =
        actions.iter().map(|action| (action.clone(), json!({"risk": "critical"}))).collect();
    let rules: Vec<_> = actions.iter().flat_map(|action| rules_of(action)).collect();
    Ok(Bundle::parse(json!({"version": 1, "tools": tools, "rules": rules}).to_string())?)
}

/// Each is evaluated on every order, and denies none.
fn rules_of(action: &str) -> impl Iterator<Item = Value> {
    let conditions = [
        ("when", json!({"amount": {"range": {"above": 5000}}})),
        ("when", json!({"unit_price": {"range": {"above": 850}}})),
        ("when", json!({"counterparty": {"one_of": ["supplier:X", "supplier:Y"]}})),
        ("when", json!({"resource": {"glob": "*/product:EX-*"}})),
        ("when", json!({"destination": {"none_of": ["plant:7", "plant:8"]}})),
        ("unless", json!({"resource": {"glob": format!("category:{CATEGORY}/*")}})),
        ("unless", json!({"counterparty": {"glob": "supplier:*"}})),
        ("unless", json!({"currency": {"equals": "EUR"}})),
        ("unless", json!({"purpose": {"one_of": ["plant-7-maintenance", "audit"]}})),
        ("unless", json!({"principal": {"glob": "team:*"}})),
    ];
    conditions.into_iter().enumerate().map(move |(index, (side, condition))| {
        json!({"name": format!("{action}-{index}"), "actions": [action], "effect": "deny", side: condition})
    })
}
