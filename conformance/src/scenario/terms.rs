//! Random drafts, arguments and facts: mostly in bounds, so that scenarios get past the early stages.

use fastrand::Rng;
use serde_json::{Value, json};

pub fn one_in(rng: &mut Rng, chances: u32) -> bool {
    rng.u32(..chances) == 0
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    // Not `usize`, so that a seed means the same on every machine.
    choices[rng.u32(..choices.len() as u32) as usize].clone()
}

/// `usual`, nineteen times in twenty.
pub fn mostly<T>(rng: &mut Rng, usual: T, rare: T) -> T {
    if one_in(rng, 20) { rare } else { usual }
}

pub fn root(rng: &mut Rng, approver: &Value) -> Value {
    json!({
        "subject": "agent:root", "sponsor": pick(rng, &["team:one", "team:två"]), "ttl": "1h",
        "actions": ["pay", "read"], "resources": ["shop"], "counterparties": ["A", "B"],
        "purposes": ["stock"], "audiences": ["test-vectors", "till"],
        "constraints": {
            "currency": "EUR", "max_budget": rng.u32(100..600), "max_unit_price": "20.5",
            "max_uses": rng.u32(10..40), "destinations": ["dock"],
            "approval": [{"actions": ["pay"], "above": 30, "above_total": rng.u32(150..400), "approvers": [approver], "required": 1}],
            "args": {"read": {
                "item": {"glob": "tool*"}, "from": {"one_of": ["A", "B"]}, "price": {"range": {"max": "20.5"}},
                "count": {"range": {"above": 0}}, "extra": "any",
            }},
            "attributes": {"region": {"one_of": ["eu-west", "eu-north"], "optional": true}},
            "quotas": [
                {"meter": "tokens", "limit": rng.u32(100..400)},
                {"meter": "uses", "limit": rng.u32(4..12), "per": "2m"},
            ],
        },
    })
}

pub fn child(rng: &mut Rng, now: u64) -> Value {
    let mut draft = json!({"subject": pick(rng, &["agent:one", "agent:two"]), "constraints": {}});
    for _ in 0..rng.u32(1..4) {
        match rng.u32(..17) {
            0..4 => draft["constraints"]["max_budget"] = amount(rng, 150).into(),
            4..7 => draft["constraints"]["max_uses"] = rng.u32(..8).into(),
            7..9 => draft["ttl"] = pick(rng, &[json!(90), json!("5m"), json!("2d")]),
            9 => {
                draft["actions"] = pick(rng, &[json!(["pay"]), json!(["pay", "fly"]), json!(null)])
            }
            10 => draft["resources"] = json!([pick(rng, &["shop/tools", "shop", "shop*"])]),
            11 => draft["counterparties"] = json!(["A"]),
            12 => draft["not_before"] = (now + rng.u64(..60)).into(),
            13 | 14 => {
                let count = json!({"range": pick(rng, &[json!({"max": 2}), json!({"min": 0})])});
                draft["constraints"]["args"] = json!({"read": {"count": count}})
            }
            15 => {
                draft["constraints"]["quotas"] =
                    json!([{"meter": "tokens", "limit": amount(rng, 150)}])
            }
            _ => draft["constraints"][pick(rng, &["max_unit_price", "max_price"])] = json!(12.25),
        }
    }
    draft
}

pub fn amount(rng: &mut Rng, below: u32) -> String {
    format!("{}{}", rng.u32(..below), pick(rng, &["", ".5", ".25", ".00", ".000000001"]))
}

/// Often one of a few, so that calls meet others like them.
pub fn args(rng: &mut Rng) -> Value {
    if one_in(rng, 3) {
        return json!({"item": "tools", "from": "A", "price": "9.99", "count": 1});
    }
    let price =
        pick(rng, &[json!(7), json!(0.1), json!("12.50"), json!(19.99), json!(21), json!(0)]);
    let supplier = pick(rng, &["A", "B"]);
    json!({
        "item": mostly(rng, "tools", "a/../b"), "from": mostly(rng, supplier, "C"),
        "price": mostly(rng, price, json!(null)), "count": rng.u32(1..4), "extra": any_value(rng, 3),
    })
}

fn any_value(rng: &mut Rng, depth: u32) -> Value {
    const TEXTS: &[&str] = &[
        "",
        "é",
        "e\u{301}",
        "😀",
        "\u{ff21}",
        "<&>",
        "\u{2028}",
        "\0\n\"\\",
        "10",
        "9",
        "__proto__",
    ];
    match rng.u32(..if depth == 0 { 5 } else { 8 }) {
        0 => pick(rng, &[json!(null), json!(true), json!(false)]),
        1 => rng.i64(1 - (1 << 53)..1 << 53).into(),
        2 => f64::from_bits(rng.u64(..)).into(),
        3 => pick(rng, &[1.0, -0.0, 1e-7, 1e15, 1e19, 1e20, 1e21, 0.1 + 0.2]).into(),
        4 => pick(rng, TEXTS).into(),
        5 => (0..rng.u32(..4)).map(|_| any_value(rng, depth - 1)).collect(),
        _ => (0..rng.u32(..4)).map(|_| (pick(rng, TEXTS), any_value(rng, depth - 1))).collect(),
    }
}

pub fn facts(rng: &mut Rng) -> Value {
    json!({
        "resource": mostly(rng, "shop/tools", "shops"), "counterparty": mostly(rng, json!("A"), json!(["B", "C"])),
        "destination": mostly(rng, json!(null), json!("moon")), "amount": amount(rng, 45),
        "unit_price": mostly(rng, "5", "20.51"), "currency": mostly(rng, "EUR", "USD"),
        "usage": {"tokens": amount(rng, 20)},
    })
}

pub fn mapping(rng: &mut Rng) -> Value {
    json!({
        "resource": "shop/{item}", "counterparty": "{from}", "destination": "dock", "unit_price": "{price}",
        "amount": "{price} * {count}", "currency": "EUR", "usage": {"tokens": "{count} * 5"}, "repeatable": one_in(rng, 4),
    })
}

pub fn state(rng: &mut Rng) -> Value {
    let attributes = json!({
        "region": mostly(rng, "eu-west", "us-east"), "supplier_status": mostly(rng, "active", "removed"),
    });
    json!({"attributes": attributes, "scores": {"injection": mostly(rng, 0.03, 0.9)}, "version": "v7"})
}

pub fn bundle(rng: &mut Rng, version: u32, approver: &Value) -> Value {
    let rules = [
        json!({"name": "register", "actions": ["pay"], "effect": "deny", "unless": {"attributes": {"supplier_status": {"equals": "active"}}}}),
        json!({"name": "large", "actions": "any", "effect": "deny", "when": {"amount": {"range": {"above": rng.u32(35..60)}}}}),
        json!({"name": "odd", "risk": "critical", "effect": "require_approval", "when": {"scores": {"injection": {"range": {"above": 0.5}}}}, "approvers": [approver], "required": 1}),
        json!({"name": "private", "risk": "read", "effect": "oblige", "obligations": [{"type": "redact", "fields": ["e_mail"]}]}),
    ];
    let rules: Value = rules.into_iter().filter(|_| rng.bool()).collect();
    json!({"version": version, "tools": {"pay": {"risk": "critical"}, "read": {"risk": "read"}}, "rules": rules})
}

/// Changes a signed call in one way.
pub fn tamper(rng: &mut Rng, call: &mut Value) {
    let text = |name: &str| call[name].as_str().unwrap_or_default().to_owned();
    let (chain, mut proof) = (text("chain"), text("proof"));
    match rng.u32(..8) {
        0 => call["args"]["count"] = json!(99),
        1 => call["action"] = json!("fly"),
        2 => call["facts"] = json!({}),
        3 => call["facts"]["amount"] = pick(rng, &[json!(5), json!("-5"), json!(true)]),
        4 => call["fatcs"] = json!({}),
        5 => call["chain"] = chain.split('~').next().into(),
        6 => {
            call["chain"] =
                format!("{chain}~{}", chain.rsplit('~').next().unwrap_or_default()).into()
        }
        _ => {
            let inside_the_signature = proof.len().saturating_sub(20);
            proof.replace_range(inside_the_signature..proof.len().saturating_sub(16), "AAAA");
            call["proof"] = proof.into();
        }
    }
}
