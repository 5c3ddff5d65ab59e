//! Gates that count meters, only observe, or have no ledger.

use crate::desk::{Desk, assert_shows, refusal, text};
use serde_json::json;

#[test]
fn a_commit_says_what_it_took_from_a_meter_and_a_rate_says_when_to_try_again() {
    let desk = Desk::new();
    desk.constrain(json!({"quotas": [{"meter": "tokens", "limit": 1000, "per": "1h"}]}));
    let sign = r#"sign --chain child.chain --key agent.pem pay --mapping {"amount":null,"usage":{"tokens":"800"}}"#;
    let call = desk.ok(sign);
    let reservation = desk.reserve(&call);
    desk.json(&format!("dispatch {reservation}"), call);
    for wrong in [
        "released --usage tokens=1",
        "committed --usage tokens=1 --usage tokens=2",
        "committed --usage uses=0",
    ] {
        assert_eq!(
            refusal(desk.json(&format!("settle {reservation} {wrong}"), "")),
            (1, json!(["MALFORMED"])),
            "{wrong}"
        );
    }
    assert_shows(
        &desk.ok(&format!("settle {reservation} committed --usage tokens=300")),
        &[r#"{"tokens":"300"}"#],
    );
    assert_eq!(desk.json("balance child.chain", "").1["quotas"][0]["available"], "700");
    assert_shows(&desk.run("authorize", desk.ok(sign)).stdout, &["QUOTA_EXCEEDED", "retry_at"]);
}

#[test]
fn a_mapping_gives_attributes() {
    let desk = Desk::new();
    desk.constrain(json!({"attributes": {"region": {"equals": "eu"}}}));
    let sign = r#"sign --chain child.chain --key agent.pem pay --mapping {"amount":null,"attributes":{"region":"{to}"}}"#;
    for (to, codes) in [("eu", json!([])), ("us", json!(["ATTRIBUTE_NOT_ALLOWED"]))] {
        let call = desk.ok(&format!(r#"{sign} --args {{"to":"{to}"}}"#));
        assert_eq!(desk.json("authorize", call).1["reason_codes"], codes);
    }
}

#[test]
fn observing_is_status_0_whatever_happens() {
    let desk = Desk::new();
    for (words, call, code) in [
        ("authorize --observe", desk.payment("agent.chain", 500), "BUDGET_EXCEEDED"),
        ("authorize --observe", "{".into(), "MALFORMED"),
        (
            "authorize --observe --ledger absent.db",
            desk.payment("agent.chain", 1),
            "LEDGER_UNAVAILABLE",
        ),
    ] {
        let (status, decision) = desk.json(words, call);
        assert_eq!((status, &decision["reason_codes"]), (0, &json!([code])));
        assert_eq!((&decision["effect"], &decision["observed"]), (&json!("deny"), &json!(true)));
    }
    assert_shows(&desk.ok("events"), &["deny (observed)"]);
}

#[test]
fn a_suggested_draft_is_issued_as_it_is_and_covers_just_what_was_seen() {
    let desk = Desk::new();
    for euros in [500, 200] {
        desk.json("authorize --observe", desk.payment("agent.chain", euros));
    }
    let suggested = desk.run("suggest buyer", "");
    assert_shows(&suggested.stderr, &["2 calls", "args: "]);
    assert_eq!(desk.json("suggest buyer", "").1["draft"], suggested.json());
    desk.write("draft.json", suggested.stdout);
    desk.save("new.chain", "issue --key org.pem --sponsor team --proof-key agent.pem draft.json");
    let codes = [500, 201, 200].map(|euros| desk.pay("new.chain", euros));
    assert_eq!(json!(codes), json!([[], ["BUDGET_EXCEEDED"], []]));
}

#[test]
fn a_snapshot_allows_reads_alone_and_each_run_has_its_own_nonces() {
    let desk = Desk::new();
    desk.key("edge");
    desk.activate(&json!({"version": 1, "tools": {"look": {"risk": "read"}}}));
    desk.save("look.chain", "issue --key org.pem --proof-key agent.pem --subject l --sponsor team --ttl 1h --action look");
    desk.save("snapshot", "snapshot --key edge.pem");
    let (edge, look) = (
        "authorize --snapshot snapshot --signer edge.pem",
        desk.ok("sign --chain look.chain --key agent.pem look"),
    );
    assert_eq!(desk.offline(edge, &look).status, 0);
    assert_eq!(desk.json(edge, &look).0, 0);
    assert_shows(&desk.ok("authorize --help"), &["its own nonces"]);
    assert_eq!(
        refusal(desk.json(edge, desk.payment("agent.chain", 1))),
        (1, json!(["LEDGER_REQUIRED"]))
    );
    let (status, untrusted) = desk.json(&edge.replace("edge.pem", "org.pem"), &look);
    assert_eq!((status, text(&untrusted["effect"])), (1, "deny"));

    desk.ok("revoke look.chain");
    desk.save("snapshot", "snapshot --key edge.pem");
    assert_eq!(refusal(desk.json(edge, &look)), (1, json!(["REVOKED"])));
}
