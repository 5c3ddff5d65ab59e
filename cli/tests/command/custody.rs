//! Moving, backing up, restoring, checking and migrating.

use crate::desk::{Desk, assert_shows, empty_places, refusal, text};
use mandat_testbed::Database;
use serde_json::json;
use std::process::Command;

#[test]
fn a_move_carries_running_calls_along_and_closes_the_old_ledger() {
    for new in empty_places("new.db") {
        let mut desk = Desk::new();
        let (call, id) = (desk.payment("agent.chain", 30), desk.json("root list", "").1);
        let reservation = desk.reserve(&call);
        desk.run(&format!("dispatch {reservation}"), &call);

        let moved = desk.run(&format!("ledger move --to {new}"), "");
        assert_shows(&moved.stderr, &["Point every gate"]);
        let again = desk.json(&format!("ledger move --to {new}"), "");
        assert_eq!(again, (0, json!({"ledger": id["ledger"]})));
        assert_eq!(desk.pay("agent.chain", 1), json!(["LEDGER_UNAVAILABLE"]));
        assert_eq!(desk.json("ledger move --to third.db", "").0, 1);
        desk.ok("audit verify");

        desk.1 = new;
        assert_eq!(refusal(desk.json("authorize", &call)), (1, json!(["REPLAY"])));
        desk.ok(&format!("settle {reservation} committed --amount 20"));
        assert_eq!((desk.pay("agent.chain", 5), desk.available()), (json!([]), json!("75")));
        assert_shows(&desk.ok("events"), &["Z  moved\n"]);
        desk.ok("audit verify");
    }
}

#[test]
fn no_copy_goes_over_a_ledger_and_the_refusal_closes_nothing() {
    for other in Desk::on_each_store() {
        let desk = Desk::new();
        let file = other.0.path().join(&other.1);
        let taken = if file.exists() { file.to_str().unwrap() } else { &other.1 };
        desk.ok("ledger backup backup.db");
        for words in [
            format!("ledger move --to {taken}"),
            format!("ledger restore backup.db --ledger {taken}"),
            "ledger backup backup.db".into(),
        ] {
            assert_eq!(refusal(desk.json(&words, "")), (1, json!(["ALREADY_EXISTS"])), "{words}");
        }
        assert_eq!([&desk, &other].map(|it| it.pay("agent.chain", 1)), [json!([]), json!([])]);
    }
}

#[test]
fn a_backup_never_spends_and_is_restored_with_a_new_id_and_no_root() {
    for (mut desk, new) in Desk::on_each_store().zip(empty_places("new.db")) {
        desk.pay("agent.chain", 30);
        let (status, backup) = desk.json("ledger backup backup.db", "");
        assert_eq!((status, &backup["backup"]), (0, &json!("backup.db")));
        assert_eq!(desk.pay("agent.chain", 1), json!([]));

        desk.1 = "backup.db".into();
        assert_eq!(desk.pay("agent.chain", 1), json!(["LEDGER_UNAVAILABLE"]));
        assert_eq!(desk.json("ledger check", ""), (0, json!({"accounts": 1, "reservations": 1})));

        desk.1 = new;
        let restored = desk.run("ledger restore backup.db", "");
        let roots = desk.json("root list", "").1;
        assert_shows(&restored.stdout, &[text(&roots["ledger"])]);
        assert_shows(&restored.stderr, &["mandat revoke", "mandat root add", "mandat issue"]);
        assert_eq!(roots["roots"], json!([]));
        desk.ok("root add org.pem");
        assert_eq!(desk.pay("agent.chain", 1), json!(["LEDGER_MISMATCH"]));
        let from = format!("restored  from={}", text(&backup["ledger"]));
        assert_shows(&desk.ok("events"), &[&from]);
    }
}

#[test]
fn only_a_backup_is_restored() {
    let desk = Desk::new();
    let restored = desk.json("ledger restore ledger.db --ledger new.db", "");
    assert_eq!(refusal(restored), (1, json!(["MALFORMED"])));
}

#[test]
fn check_names_a_balance_that_was_edited() {
    let desk = Desk::new();
    desk.pay("agent.chain", 30);
    assert_shows(&desk.ok("ledger check"), &["1 account and 1 reservation."]);
    desk.tamper(
        "UPDATE records SET value = json_set(value, '$.budget.reserved', '3') WHERE key LIKE 'account/%'",
    );
    assert_eq!(refusal(desk.json("ledger check", "")), (1, json!(["LEDGER_INCONSISTENT"])));
    assert_shows(&desk.run("ledger check", "").stderr, &["account/"]);
}

#[test]
fn migrate_makes_the_tables_and_no_ledger() {
    let desk = Desk::new();
    assert_eq!(desk.json("ledger migrate", ""), (0, json!({"migrated": true})));
    assert_eq!(desk.json("ledger migrate --ledger absent.db", "").0, 1);
    assert!(!desk.0.path().join("absent.db").exists());

    let Some(database) = Database::named().map(|it| it.sibling().unwrap()) else { return };
    for _ in 0..2 {
        desk.ok(&format!("ledger migrate --ledger {}", database.url));
    }
    let url = database.organisation().unwrap();
    let tree = desk.json(&format!("tree --ledger {url}"), "");
    assert_eq!(refusal(tree), (1, json!(["LEDGER_UNAVAILABLE"])));
    assert_eq!(Desk::at(url).available(), "100");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "skipped: this needs the `script` of Linux")]
fn only_a_terminal_gets_a_progress_bar() {
    let desk = Desk::new();
    assert_eq!(desk.run("ledger backup piped.db", "").stderr, "");
    for (words, doing) in [
        ("check", "Checking"),
        ("backup backup.db", "Backing up"),
        ("restore backup.db --ledger restored.db", "Restoring"),
        ("move --to new.db", "Moving"),
    ] {
        let line = format!("\"$MANDAT\" ledger {words} --json > result");
        let Ok(ran) = Command::new("script")
            .args(["-qec", &line, "/dev/null"])
            .envs([("MANDAT", env!("CARGO_BIN_EXE_mandat")), ("MANDAT_LEDGER", &desk.1)])
            .env("TERM", "xterm")
            .current_dir(&desk.0)
            .output()
        else {
            return eprintln!("skipped: `script` is needed for a terminal");
        };
        assert_shows(&String::from_utf8_lossy(&ran.stdout), &[doing, " rows"]);
        assert!(ran.status.success() && desk.read("result").starts_with('{'));
    }
}

#[test]
fn a_file_that_sqlite_has_rewritten_opens() {
    let desk = Desk::new();
    let file = rusqlite::Connection::open(desk.0.path().join("ledger.db")).unwrap();
    file.pragma_update(None, "journal_mode", "DELETE").unwrap();
    drop(file);
    assert_eq!(desk.pay("agent.chain", 1), json!([]));
}
