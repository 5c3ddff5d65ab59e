//! The commands that people type, with files as people save them.

use crate::desk::{Desk, assert_shows};
use serde_json::json;

#[test]
fn lint_gives_one_result_however_the_draft_was_typed() {
    let desk = Desk::new();
    let clean = r#"{"expires_at": "2030-01-02T09:00:00Z", "constraints": {"max_budget": "10.5"}}"#;
    let typed = "\u{feff}{\r\n\"expires_at\": \"2030-01-02 10:00:00+01:00\",\r\n\"constraints\": {\"max_budget\": 10.50}}\r\n";
    for draft in [clean, typed] {
        assert_eq!(desk.json("lint -", draft), (0, serde_json::from_str(clean).unwrap()));
    }
}

#[test]
fn a_misspelt_or_misplaced_field_gets_did_you_mean() {
    let ran = Desk::new().run("lint -", r#"{"actoins": [], "max_budget": "1"}"#);
    assert_eq!(ran.status, 1);
    assert!(ran.stderr.contains(r#"did you mean "actions"?"#), "{}", ran.stderr);
    assert!(
        ran.stderr.contains(r#"did you mean "max_budget"? In a draft's JSON it goes inside"#),
        "{}",
        ran.stderr
    );
}

#[test]
fn chain_and_call_files_may_have_a_byte_order_mark_and_crlf() {
    let desk = Desk::new();
    desk.write("saved.chain", format!("\u{feff}{}\r\n", desk.child("--max-uses 1").trim()));
    assert_eq!(
        desk.json("authorize", format!("\u{feff}{}\r\n", desk.payment("saved.chain", 1))).0,
        0
    );
}

#[test]
fn a_subject_cannot_steer_the_terminal_or_forge_a_line() {
    let desk = Desk::new();
    desk.write("draft.json", json!({"subject": "x\u{1b}[2J\u{9b}\u{202e}\nforged"}).to_string());
    desk.write(
        "child.chain",
        desk.ok("delegate --chain agent.chain --key agent.pem --proof-key agent.pem draft.json"),
    );
    let denial = desk.json("authorize", desk.payment("child.chain", 999)).1;
    for words in [
        "tree".into(),
        "events".into(),
        "inspect child.chain".into(),
        format!("explain {}", denial["id"].as_str().unwrap()),
    ] {
        let shown = desk.ok(&words);
        assert!(
            shown.contains("forged")
                && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}'])
                && !shown.contains("\nforged"),
            "{shown:?}"
        );
    }
}

#[test]
fn inspect_and_diff_show_effective_authority() {
    let desk = Desk::new();
    desk.write("child.chain", desk.child("--max-budget 5"));
    let child = &desk.json("inspect child.chain", "").1["links"][1];
    assert_eq!(
        (&child["effective"]["actions"], &child["stated"]["actions"]),
        (&json!(["pay"]), &json!(null))
    );
    let wider =
        json!({"path": "constraints.max_budget", "change": "wider", "before": "5", "after": "100"});
    assert_eq!(desk.json("diff child.chain agent.chain", "").1["differences"][0], wider);
}

#[test]
fn suspension_and_distrust_can_be_lifted() {
    let desk = Desk::new();
    let reasons =
        || desk.json("authorize", desk.payment("agent.chain", 1)).1["reason_codes"].take();
    for (stop, lift, code) in [
        ("suspend agent.chain", "resume agent.chain", "SUSPENDED"),
        ("root remove org.pem", "root add org.pem", "ROOT_UNTRUSTED"),
    ] {
        desk.ok(stop);
        assert_eq!(reasons(), json!([code]));
        desk.ok(lift);
        assert_eq!(reasons(), json!([]));
    }
    desk.ok("agent register buyer org.pem");
    assert_eq!(reasons(), json!(["SUBJECT_MISMATCH"]));
}

#[test]
fn inspect_diff_and_balance_show_limits_on_arguments_attributes_and_meters() {
    let desk = Desk::new();
    let manager = desk.key("manager");
    desk.constrain(json!({
        "args": {"pay": {"euros": {"range": {"max": 5}}}},
        "attributes": {"region": {"one_of": ["eu", "uk"]}},
        "quotas": [{"meter": "tokens", "limit": 900, "per": "1h", "actions": ["pay"]}],
        "approval": [{"actions": "any", "above_total": 30, "per": "1h", "approvers": [manager], "required": 1}],
    }));
    let rows = [
        "pay euros: {",
        r#"region: {"one_of":["eu","uk"]}"#,
        "900 tokens in any 1h, for pay",
        "any above a total of 30 in any 1h: 1 of",
    ];
    assert_shows(&desk.ok("inspect child.chain"), &rows);
    let diff = desk.ok("diff agent.chain child.chain");
    rows.iter().for_each(|row| assert_shows(&diff, &[&format!("\n  + {row}")]));
    for words in ["balance child.chain", "tree"] {
        assert_shows(&desk.ok(words), &["900 of 900 tokens in any 1h left"]);
    }

    desk.save(
        "grandchild.chain",
        "delegate --chain child.chain --key agent.pem --proof-key agent.pem --subject g",
    );
    let shown = desk.ok("inspect grandchild.chain");
    for row in rows {
        let marked = shown
            .lines()
            .filter(|line| line.contains(row))
            .map(|line| line.ends_with("(inherited)"));
        assert_eq!(marked.collect::<Vec<_>>(), [false, true], "{shown}");
    }
}

#[test]
fn printed_json_hides_no_character_and_keeps_its_value() {
    let draft = json!({"note": "a\u{202e}\u{9b}\u{e0041}é"});
    for words in ["lint -", "lint - --json"] {
        let ran = Desk::new().run(words, draft.to_string());
        assert_shows(&ran.stdout, &[r"a\u202e\u009b\udb40\udc41é"]);
        assert_eq!(ran.json(), draft);
    }
}
