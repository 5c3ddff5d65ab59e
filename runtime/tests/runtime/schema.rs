//! The published schema, the compiler and the manual say the same of a bundle.

use crate::bundle::{bundle, fits_schema, quorum, review, rule, source};
use crate::forger::{ABSENT, patched};
use crate::scene::Scene;
use mandat::{Bundle, BusinessState, Draft, Key, Mapping};
use serde_json::{Value, json};

/// Each page of the manual, with the text of each of its blocks in this language.
fn blocks(language: &str) -> Vec<(String, String)> {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs")).unwrap();
    let pages = pages.map(|entry| entry.unwrap().path());
    let mut found = Vec::new();
    for page in pages.filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let text = std::fs::read_to_string(&page).unwrap().replace('\r', "");
        for block in text.split(&format!("```{language}\n")).skip(1) {
            let name = page.file_stem().unwrap().to_string_lossy().into_owned();
            found.push((name, block.split("```").next().unwrap().to_owned()));
        }
    }
    found
}

#[test]
fn every_bundle_in_the_manual_compiles_fits_the_schema_and_passes_its_cases() {
    let bundles: Vec<_> =
        blocks("toml").into_iter().filter(|(_, text)| text.starts_with("version")).collect();
    assert!(bundles.len() >= 2);
    for (page, text) in bundles {
        let bundle = Bundle::parse(&text).expect(&page);
        fits_schema(&serde_json::to_value(bundle.source()).unwrap()).expect(&page);
        bundle.test().check().expect(&page);
    }
}

#[test]
fn every_draft_rule_mapping_and_state_in_the_manual_is_sound() {
    let (scene, mut checked) = (Scene::in_memory(), 0);
    let issue = |draft: Draft| scene.ledger.issue(&scene.org, draft).map(drop);
    for (page, text) in blocks("json") {
        let mut parts = text.split("ed25519:…").map(String::from);
        let first = parts.next().unwrap();
        let text =
            parts.fold(first, |text, part| format!("{text}{}{part}", Key::generate().public()));
        let json = || serde_json::from_str::<Value>(&text).expect(&page);
        let outcome = match page.as_str() {
            "mandates" | "matchers" | "quotas" => Draft::parse(&text).and_then(issue),
            "approvals" => {
                let draft = Draft::new("agent").sponsor("team").ttl("1h").set("actions", "any");
                issue(draft.set("approval", [json()]))
            }
            "calls" if text.contains("\"scores\"") => BusinessState::of(&json()).map(drop),
            "calls" => Mapping::parse(&text).map(drop),
            _ => continue,
        };
        outcome.expect(&page);
        checked += 1;
    }
    assert!(checked >= 6);
}

fn when(conditions: Value) -> Value {
    json!({"rules": [rule(json!({"when": conditions}))]})
}

fn matching(matcher: Value) -> Value {
    when(json!({"attributes": {"x": matcher}}))
}

fn obliging(obligation: Value) -> Value {
    json!({"rules": [rule(json!({"effect": "oblige", "obligations": [obligation]}))]})
}

fn mapping(mapping: Value) -> Value {
    json!({"tools": {"pay": {"mapping": mapping}}})
}

fn issuer(terms: Value) -> Value {
    let key = Key::generate().public();
    let usual = json!({"key": key, "sponsors": "any", "max_ttl": "any", "ceiling": "any"});
    json!({"issuers": [patched(usual, terms)]})
}

fn case(terms: Value) -> Value {
    json!({"cases": [patched(json!({"name": "case", "action": "pay", "expect": "allow"}), terms)]})
}

#[test]
fn the_schema_takes_every_field_that_the_compiler_does() {
    let key = Key::generate();
    for terms in [
        json!({"$schema": "bundle.schema.json", "note": "", "ledgers": ["a"], "sink": "siem"}),
        json!({"signers": [key.public()], "require": {"catalog": false}}),
        json!({"risk": {"read": {"on_unknown_state": "deny", "max_backlog": 0}, "write": {}}}),
        json!({"rules": [rule(json!({"actions": ABSENT, "risk": ["read", "write"], "note": "n"}))]}),
        when(json!({"resource": "any", "destination": {"url": "https://*"}, "purpose": "any"})),
        when(json!({"unit_price": {"range": {"below": "-1.5"}}, "currency": {"equals": "EUR"}})),
        when(json!({"usage": {"tokens": {"range": {"min": 1}, "optional": false}}})),
        matching(json!({"one_of": [], "none_of": [{"a": null}], "length": {"min": 0}})),
        matching(json!({"under": ["C:\\data"], "cidr": "::/0", "mail_domain": "*", "glob": ""})),
        matching(json!({"each": {"fields": {"a": "any"}}, "optional": true})),
        obliging(json!({"type": "notify", "anything": [null]})),
        mapping(json!({"resource": ["{a:path}"], "destination": null, "read_only": true})),
        mapping(json!({"amount": 2, "usage": {"rows": null}, "attributes": {"a": "{b.c}"}})),
        mapping(json!({"amount": false, "usage": {"rows": false}, "read_only": true})),
        case(json!({"facts": {"destination": false, "currency": false, "usage": {"rows": false}}})),
        issuer(json!({"max_ttl": 90, "ceiling": {"resources": ["a/b"], "audiences": "any"}})),
        issuer(json!({"ceiling": {"constraints": {"max_uses": "any", "max_unit_price": 1.5}}})),
        case(json!({"facts": {"resource": ["a"], "amount": 1, "currency": null, "usage": null}})),
        case(json!({"agent": "a", "agent_version": "1", "state": {"version": 7}, "args": 1})),
    ] {
        bundle(terms);
    }
}

#[test]
fn a_faulty_bundle_is_refused_by_the_compiler_and_by_the_schema() {
    let key = Key::generate();
    let rules = |rule: Value| json!({"rules": [rule]});
    let score = json!({"scores": {"injection": {"range": {"above": 0.5}}}});
    let template = |template: Value| json!({"templates": {"buyer": template}});
    for terms in [
        json!({"version": ABSENT}),
        json!({"version": 0}),
        json!({"version": "1"}),
        json!({"rule": []}),
        json!({"ledgers": "ledger-1"}),
        json!({"signers": ["ed25519:short"]}),
        json!({"require": {"catalogue": true}}),
        json!({"tools": {"pay": {"risk": "low"}}}),
        json!({"tools": {"pay": {"risk": ABSENT}}}),
        json!({"tools": {"pay.*": {"risk": "read"}}}),
        json!({"risk": {"read": {"on_unknown_state": "allow"}}}),
        json!({"risk": {"read": {"max_backlog": -1}}}),
        mapping(json!({"amout": "{euros}"})),
        mapping(json!({"resource": "sku:{sku"})),
        mapping(json!({"read_only": true, "amount": "{euros}"})),
        mapping(json!({"usage": {"uses": 1}})),
        mapping(json!({"destination": true})),
        mapping(json!({"currency": false})),
        rules(rule(json!({"effect": "allow"}))),
        rules(rule(json!({"name": ABSENT}))),
        rules(rule(json!({"actions": ABSENT}))),
        rules(rule(json!({"actions": []}))),
        rules(rule(json!({"risk": "read"}))),
        rules(rule(json!({"actions": ABSENT, "risk": []}))),
        rules(rule(json!({"wen": {"purpose": "any"}}))),
        rules(rule(json!({"unless": {}}))),
        rules(rule(json!({"unless": {"attributes": {}}}))),
        rules(rule(quorum(&key))),
        rules(rule(json!({"effect": "oblige", "obligations": []}))),
        rules(review(&key, json!({"required": 0}))),
        rules(review(&key, json!({"approvers": ABSENT}))),
        rules(review(&key, json!({"unless": score}))),
        when(score),
        when(json!({"args": {"euros": "any"}})),
        when(json!({"amount": {"equals": 5}})),
        when(json!({"amount": {"range": {"min": 5}, "optional": true}})),
        matching(json!("active")),
        matching(json!({})),
        matching(json!({"optional": true})),
        matching(json!({"equal": 1})),
        matching(json!({"equals": null})),
        matching(json!({"equals": 1, "one_of": [1]})),
        matching(json!({"none_of": []})),
        matching(json!({"range": {}})),
        matching(json!({"range": {"min": 1, "above": 1}})),
        matching(json!({"range": {"max": "1,000"}})),
        matching(json!({"length": {"below": 1}})),
        matching(json!({"under": "/srv/*"})),
        matching(json!({"url": "example.com"})),
        matching(json!({"cidr": "10.0.0.1"})),
        matching(json!({"mail_domain": "@example.com"})),
        matching(json!({"glob": "report-?.csv"})),
        obliging(json!({"fields": ["email"]})),
        obliging(json!({"type": "redact", "fields": ["items[0].email"]})),
        obliging(json!({"type": "redact", "fields": ["email"], "with": "x"})),
        obliging(json!({"type": "time_limit", "seconds": 0})),
        issuer(json!({"ceiling": ABSENT})),
        issuer(json!({"max_ttl": "forever"})),
        issuer(json!({"ceiling": {"max_budget": 1}})),
        issuer(json!({"ceiling": {"expires_at": 1}})),
        issuer(json!({"ceiling": {"resources": ["a/../b"]}})),
        json!({"second_signatures": [quorum(&key)]}),
        template(json!({})),
        template(json!({"draft": {"action": ["pay"]}})),
        template(json!({"draft": {}, "parameters": {"n": {"type": "float"}}})),
        case(json!({"expect": "denied"})),
        case(json!({"agent_version": "1"})),
        case(json!({"facts": {"amount": "-1"}})),
        case(json!({"state": {"region": "eu"}})),
    ] {
        let source = source(terms);
        assert!(Bundle::parse(source.to_string()).is_err(), "the compiler takes {source}");
        assert!(fits_schema(&source).is_err(), "the schema takes {source}");
    }
}

#[test]
fn the_compiler_also_refuses_what_a_schema_cannot_see() {
    for (terms, path) in [
        (json!({"rules": [rule(json!({"actions": ["pya"]}))]}), "rules[0].actions"),
        (json!({"rules": [rule(json!({})), rule(json!({}))]}), "rules[1].name"),
        (json!({"rules": [review(&Key::generate(), json!({"required": 2}))]}), "rules[0].required"),
        (when(json!({"amount": {"range": {"min": 2, "max": 1}}})), "rules[0].when.amount.range"),
        (matching(json!({"cidr": "10.0.0.1/8"})), "rules[0].when.attributes.x.cidr"),
        (json!({"templates": {"t": {"draft": {"ttl": "{hours}"}}}}), "templates.t.draft.ttl"),
    ] {
        let source = source(terms);
        fits_schema(&source).unwrap();
        assert_eq!(Bundle::parse(source.to_string()).unwrap_err().issues()[0].path, path);
    }
}

#[test]
fn a_bundle_has_one_digest_however_it_is_written() {
    let toml =
        "\u{feff}version = 1\r\ntools.search.risk = 'read'\r\n[tools.pay]\r\nrisk = 'critical'";
    assert_eq!(Bundle::parse(toml).unwrap().digest(), bundle(json!({})).digest());
}
