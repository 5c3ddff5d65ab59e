//! What other programs rely on: the JSON and the exit status.

use crate::desk::{Desk, MAPPING, refusal};
use serde_json::json;

#[test]
fn a_call_goes_from_reserved_to_committed_and_the_rest_returns() {
    for desk in Desk::on_each_store() {
        let call = desk.payment("agent.chain", 30);
        let reservation = desk.reserve(&call);
        assert_eq!(desk.available(), "70");
        assert_eq!(desk.json(&format!("dispatch {reservation}"), &call).1["state"], "dispatched");
        assert_eq!(
            refusal(desk.json(&format!("dispatch {reservation}"), &call)),
            (1, json!(["INVALID_TRANSITION"]))
        );
        for _ in 0..2 {
            assert_eq!(
                desk.json(&format!("settle {reservation} committed --amount 12.50"), "").1["state"],
                "committed"
            );
        }
        let balance = desk.json("balance agent.chain", "").1;
        assert_eq!(balance["budget"]["available"], "87.5");
        assert_eq!(
            (&balance["uses"]["available"], &balance["uses"]["spent"]),
            (&json!("any"), &json!(1))
        );
    }
}

#[test]
fn cancel_gives_the_capacity_back() {
    for desk in Desk::on_each_store() {
        let reservation = desk.reserve(&desk.payment("agent.chain", 30));
        assert_eq!(desk.json(&format!("cancel {reservation}"), "").1["state"], "released");
        assert_eq!(desk.available(), "100");
    }
}

#[test]
fn allocate_prints_the_leafs_balance_and_revoke_returns_it() {
    for desk in Desk::on_each_store() {
        let (status, balance) = desk.json("allocate", desk.child("--max-budget 60 --max-uses 2"));
        assert_eq!(
            (status, &balance["budget"]["available"], &balance["uses"]["available"]),
            (0, &json!("60"), &json!(2))
        );
        assert_eq!(desk.available(), "40");
        assert_eq!(desk.json(&format!("revoke {}", balance["mandate"].as_str().unwrap()), "").0, 0);
        assert_eq!(desk.available(), "100");
    }
}

#[test]
fn a_malformed_call_gets_a_decision() {
    for desk in Desk::on_each_store() {
        let deep = "[".repeat(100_000);
        for (call, code) in [
            (&b""[..], "MALFORMED"),
            (b"\xff", "MALFORMED"),
            (b"{}", "MALFORMED"),
            (deep.as_bytes(), "LIMIT_EXCEEDED"),
        ] {
            let (status, decision) = desk.json("authorize", call);
            assert_eq!(
                (status, &decision["effect"], &decision["reason_codes"]),
                (1, &json!("deny"), &json!([code]))
            );
            assert_eq!(
                desk.json(&format!("explain {}", decision["id"].as_str().unwrap()), "").1["reason_codes"],
                json!([code])
            );
        }
    }
}

#[test]
fn approval_required_is_status_3_until_the_call_is_approved() {
    for desk in Desk::on_each_store() {
        let manager = desk.ok("key new manager.pem");
        let rule = json!({"actions": "any", "approvers": [manager.trim()], "required": 1});
        desk.write("draft.json", json!({"constraints": {"approval": [rule]}}).to_string());
        desk.write("child.chain", desk.child("draft.json"));
        let call = desk.payment("child.chain", 5);
        assert_eq!(refusal(desk.json("authorize", &call)), (3, json!(["APPROVAL_REQUIRED"])));

        desk.write("call.json", call);
        desk.write("approval", desk.ok("approve --sign-only --key manager.pem call.json"));
        let sign = format!(
            r#"sign --chain child.chain --key agent.pem pay --args {{"euros":5}} --mapping {MAPPING} --approval approval"#
        );
        assert_eq!(desk.json("authorize", desk.ok(&sign)).0, 0);
    }
}

#[test]
fn a_gate_accepts_only_proofs_for_its_own_audience() {
    for desk in Desk::on_each_store() {
        let elsewhere = desk.json("authorize --audience other", desk.payment("agent.chain", 1));
        assert_eq!(refusal(elsewhere), (1, json!(["AUDIENCE_NOT_ALLOWED"])));
    }
}

#[test]
fn only_init_creates_a_ledger_and_never_over_one() {
    for desk in Desk::on_each_store() {
        assert_eq!(refusal(desk.json("init --root org.pem", "")), (1, json!(["ALREADY_EXISTS"])));
        assert_eq!(desk.available(), "100");
        let (status, decision) =
            desk.json("authorize --ledger absent.db", desk.payment("agent.chain", 1));
        assert_eq!(
            (status, &decision["effect"], &decision["reason_codes"]),
            (1, &json!("deny"), &json!(["LEDGER_UNAVAILABLE"]))
        );
        assert!(!desk.0.path().join("absent.db").exists());
    }
}

#[test]
fn an_unknown_id_is_not_found() {
    for desk in Desk::on_each_store() {
        let (mandate, reservation) =
            (format!("sha256:{}", "0".repeat(64)), format!("res_{}", "0".repeat(32)));
        for words in [
            format!("balance {mandate}"),
            format!("settle {reservation} held"),
            "cancel x".into(),
            "explain x".into(),
            "balance x".into(),
            format!("approvals {mandate}"),
            format!("approve --key org.pem {mandate}"),
            "reject x".into(),
            format!("policy show {mandate}"),
            "policy show x".into(),
            "audit receipt --key org.pem x".into(),
            "suggest nobody".into(),
            "unblock nobody".into(),
        ] {
            assert_eq!(refusal(desk.json(&words, "")), (1, json!(["NOT_FOUND"])), "{words}");
        }
    }
}

#[test]
fn wrong_usage_is_status_2_and_still_json() {
    let desk = Desk::new();
    for words in [
        "frobnicate",
        "settle x done",
        "settle x committed --amount -1",
        "authorize --audiense a",
        "authorize --snapshot s",
        "authorize --signer org.pem",
        "authorize --ledger ledger.db --snapshot s --signer org.pem",
        "settle x committed --usage tokens",
        "settle x committed --usage tokens=-1",
        "approve",
        "approve --submit a --key org.pem",
        "approve --submit a --ttl 1h",
        "issue --key org.pem --set a=b",
        "issue --key org.pem --set a=b draft.json",
        "issue --key org.pem --template t draft.json",
        "renew agent.chain --key org.pem --share",
        "root rotate org.pem agent.pem",
        "policy diff b --risk high",
        "audit export --after 1 --sink s",
        "audit verify --partial",
        "audit verify --ledger ledger.db log",
        "audit verify-receipt r",
    ] {
        assert_eq!(refusal(desk.json(words, "")), (2, json!(["MALFORMED"])), "{words}");
    }
}

#[test]
fn a_command_that_needs_a_ledger_and_is_given_none_is_wrong_usage() {
    let desk = Desk::new();
    let delegate = "delegate --chain agent.chain --key agent.pem --template t";
    let renew = "renew agent.chain --key org.pem --ttl 1h";
    for words in ["authorize", "audit verify", "approve --submit a", delegate, renew] {
        assert_eq!(desk.offline(words, "").status, 2, "{words}");
    }
}
