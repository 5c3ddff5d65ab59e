//! The ledger as a file that several handles share.

use crate::scene::{Scene, at_once, count, outcome, verdict};
use mandat::{Draft, Facts, Ledger, Mapping, State};
use rusqlite::Connection;
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use tempfile::TempDir;

fn new_path() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger.db");
    (folder, path)
}

#[test]
fn create_never_overwrites_and_open_never_creates() {
    let (_folder, path) = new_path();
    assert_eq!(outcome(Ledger::open(&path)), "LEDGER_UNAVAILABLE");
    assert!(!path.exists());
    let id = Ledger::create(&path, []).unwrap().id().to_owned();
    assert_eq!(outcome(Ledger::create(&path, [])), "ALREADY_EXISTS");
    assert_eq!(Ledger::open(&path).unwrap().id(), id);
    fs::remove_file(&path).unwrap();
    assert_ne!(Ledger::create(&path, []).unwrap().id(), id);
}

#[test]
fn a_file_that_is_not_a_ledger_is_refused_and_left_alone() {
    let (_folder, path) = new_path();
    Connection::open(&path).unwrap().execute_batch("CREATE TABLE invoices (id)").unwrap();
    for contents in [fs::read(&path).unwrap(), Vec::new(), b"a shopping list".repeat(100)] {
        fs::write(&path, &contents).unwrap();
        assert_eq!(outcome(Ledger::open(&path)), "LEDGER_UNAVAILABLE");
        assert_eq!(outcome(Ledger::create(&path, [])), "ALREADY_EXISTS");
        assert_eq!(fs::read(&path).unwrap(), contents);
    }
}

#[test]
fn a_newer_schema_is_refused_even_by_a_handle_that_is_already_open() {
    let (_folder, path) = new_path();
    let scene = Scene::in_file(&path);
    Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    assert_eq!(outcome(Ledger::open(&path)), "LEDGER_UNAVAILABLE");
    assert_eq!(scene.pay(&scene.root(json!({})), 1).verdict(), "LEDGER_UNAVAILABLE");
}

#[test]
fn a_damaged_record_denies_instead_of_reading_as_absent() {
    let (_folder, path) = new_path();
    let scene = Scene::in_file(&path);
    let root = scene.root(json!({}));
    scene.ledger.revoke(root.id).unwrap();
    let damage = "UPDATE records SET value = 'x' WHERE key LIKE 'account_standing/%'";
    assert_eq!(Connection::open(&path).unwrap().execute(damage, []).unwrap(), 1);
    assert_eq!(scene.pay(&root, 1).verdict(), "LEDGER_UNAVAILABLE");
}

#[test]
fn a_cached_chain_does_not_outlive_a_revocation_through_another_handle() {
    let (_folder, path) = new_path();
    let scene = Scene::in_file(&path);
    let other = scene.through(Ledger::open(&path).unwrap());
    let root = scene.root(json!({}));
    let pay = scene.pay(&root.child(json!({})), 1);
    let call = pay.text();
    assert_eq!([scene.verdict(&call), other.verdict(&call)], ["allow", "REPLAY"]);
    other.ledger.revoke(root.id).unwrap();
    assert_eq!(pay.verdict(), "REVOKED");
}

#[test]
fn twenty_handles_wait_for_each_other_and_share_one_budget() {
    let (_folder, path) = new_path();
    let scene = Scene::in_file(&path);
    let root = scene.root(json!({}));
    let verdicts = at_once(&[(); 20], |()| {
        scene.through(Ledger::open(&path).unwrap()).pay(&root, 10).verdict()
    });
    assert_eq!((count(&verdicts, "allow"), count(&verdicts, "BUDGET_EXCEEDED")), (10, 10));
}

#[test]
fn a_reopened_ledger_remembers_everything() {
    let (_folder, path) = new_path();
    let mut scene = Scene::in_file(&path);
    let root = scene.root(json!({}));
    let (id, call) = (scene.pay(&root, 30).start(), scene.pay(&root, 1).text());
    assert_eq!(scene.verdict(&call), "allow");
    scene = scene.through(Ledger::memory([]).unwrap());
    scene = scene.through(Ledger::open(&path).unwrap());
    assert_eq!((scene.state(id), &*scene.budget_left(&root)), (State::Dispatched, "69"));
    assert_eq!(scene.verdict(&call), "REPLAY");
}

#[test]
fn neither_the_events_nor_the_files_hold_an_argument() {
    const SECRET: &str = "hunter2-card-number";
    let (folder, path) = new_path();
    let scene = Scene::in_file(&path);
    let root = scene.root(json!({}));
    let args = json!({"card": SECRET, "euros": SECRET});
    let pay = scene.pay(&root, 1).args(args.clone());
    pay.spend();
    assert_eq!(pay.clone().action("other").verdict(), "ACTION_NOT_ALLOWED");
    assert_eq!(pay.clone().proof(json!({"action": "other"})).verdict(), "REQUEST_MISMATCH");
    assert_eq!(
        scene.verdict(&pay.text().replace(SECRET, &format!("{SECRET}\\ud800"))),
        "MALFORMED"
    );

    let holder = scene.ledger.hold(&root.chain, root.key.clone()).unwrap();
    let holder = holder.share(Draft::new("agent:payer")).unwrap();
    let guard = || scene.ledger.guard("pay", |_: Value, _| Ok::<_, ()>(()));
    for guard in [
        guard().mapping(Mapping::parse(r#"{"amount": "{euros}"}"#).unwrap()),
        guard().facts(|args| Err::<Facts, _>(args.to_string())),
    ] {
        let Err(mandat::GuardError::Denied(denied)) = guard.call(&holder, args.clone()) else {
            panic!()
        };
        assert_ne!(verdict(&denied), "allow");
    }

    let mut kept = json!(scene.ledger.events(usize::MAX).unwrap()).to_string();
    for file in fs::read_dir(folder.path()).unwrap() {
        kept += &String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap());
    }
    assert!(kept.contains("STATE_UNKNOWN") && !kept.contains(SECRET));
}

#[test]
fn a_handle_refuses_a_file_that_has_become_another_ledger() {
    let (folder, org) = (tempfile::tempdir().unwrap(), mandat::Key::generate());
    let path = folder.path().join("ledger.db");
    let ledger = Ledger::create(&path, [org.public()]).unwrap();
    let draft = || mandat::Draft::new("a").sponsor("s").ttl("1h").actions(["x"]);
    assert!(ledger.issue(&org, draft()).is_ok());

    let replace = r#"UPDATE records SET value = '{"id":"another"}' WHERE key LIKE 'identity/%'"#;
    rusqlite::Connection::open(&path).unwrap().execute(replace, []).unwrap();
    let error = ledger.issue(&org, draft()).unwrap_err();
    assert_eq!(error.reason_codes(), [mandat::Reason::LedgerUnavailable]);
}
