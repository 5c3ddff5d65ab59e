//! A sink's cursor never passes a line that the sink has not got.

use crate::desk::{Desk, assert_shows, finish, refusal};
use serde_json::{Value, json};

fn cursor(desk: &Desk, sink: &str) -> Value {
    desk.json(&format!("audit status --sink {sink}"), "").1["cursor"].take()
}

fn whole(desk: &Desk) -> String {
    desk.ok("audit export --after 0")
}

#[test]
fn printing_moves_no_cursor_until_the_lines_are_acknowledged() {
    let desk = Desk::new();
    let ran = desk.run("audit export", "");
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert_eq!(cursor(&desk, "default"), 0);
    let object = json!({"lines": lines, "written": lines.len(), "through": lines.len(), "acknowledged": false});
    assert_eq!(desk.json("audit export", ""), (0, object));

    desk.ok(ran.stderr.trim().split_once("mandat ").unwrap().1);
    assert_eq!((desk.ok("audit export"), cursor(&desk, "other")), (String::new(), json!(0)));
    desk.pay("agent.chain", 1);
    assert_eq!(ran.stdout.clone() + &desk.ok("audit export"), whole(&desk));
    assert_eq!(desk.json("audit acknowledge 999", "").0, 1);
}

#[test]
fn a_broken_pipe_fails_and_acknowledges_nothing() {
    let desk = Desk::new();
    // More than a pipe holds, so that it breaks even if another test's child has inherited its end.
    let ledger = mandat::Ledger::open(desk.0.path().join("ledger.db")).unwrap();
    ledger.block(&"x".repeat(1 << 21)).unwrap();
    let mut export = desk.start("audit export");
    drop(export.stdout.take());
    assert_eq!((finish(export).status, cursor(&desk, "default")), (1, json!(0)));
}

#[test]
fn a_file_gets_each_line_once_over_many_pages_and_racing_runs() {
    let desk = Desk::new();
    desk.ok("audit export --to log");
    let ledger = mandat::Ledger::open(desk.0.path().join("ledger.db")).unwrap();
    (0..1100).for_each(|number| ledger.block(&number.to_string()).unwrap());
    desk.json("authorize", "not a call");

    let racers = [(); 4].map(|()| desk.start("audit export --to log --json"));
    let written: u64 = racers.map(|it| finish(it).json()["written"].as_u64().unwrap()).iter().sum();
    assert_eq!((written, desk.read("log")), (1101, whole(&desk)));
    assert_eq!(desk.json("audit status", "").1["backlog"], 0);
    assert_eq!(
        desk.json("audit export --after 0", "").1["lines"].as_array().unwrap().len(),
        desk.read("log").lines().count()
    );
}

#[test]
fn what_a_crash_left_in_the_file_is_completed() {
    let desk = Desk::new();
    let stored = whole(&desk);
    [1, 2, 3].iter().for_each(|euros| drop(desk.pay("agent.chain", *euros)));
    let (all, at) = (whole(&desk), stored.len());
    let hole = format!("{}{}{}", &all[..at + 40], "\0".repeat(900), &all[at + 940..]);
    for (index, (left, acknowledged)) in [
        (&all[..7], 0),
        (&all[..at + 7], stored.lines().count()),
        (&all[..at - 1], stored.lines().count()),
        (&all[..all.len() - 2], stored.lines().count()),
        (&all, 0),
        (&hole, stored.lines().count()),
        (&stored, all.lines().count()),
    ]
    .into_iter()
    .enumerate()
    {
        desk.write("log", left);
        desk.ok(&format!("audit acknowledge --sink s{index} {acknowledged}"));
        desk.ok(&format!("audit export --sink s{index} --to log"));
        assert_eq!(desk.read("log"), all, "{index}");
        assert_eq!(cursor(&desk, &format!("s{index}")), all.lines().count());
    }
}

#[test]
fn a_new_file_starts_at_the_cursor() {
    let desk = Desk::new();
    desk.ok("audit export --to monday");
    desk.pay("agent.chain", 1);
    desk.ok("audit export --to tuesday");
    assert_eq!(desk.read("monday") + &desk.read("tuesday"), whole(&desk));
}

#[test]
fn a_file_that_is_not_this_sinks_is_left_alone() {
    let desk = Desk::new();
    desk.write("foreign", whole(&Desk::new()));
    desk.write("notes", "no line end");
    desk.ok("audit export --after 1 --to later");
    for name in ["foreign", "notes", "later", "org.pem"] {
        let before = desk.read(name);
        assert_eq!(
            refusal(desk.json(&format!("audit export --to {name}"), "")),
            (1, json!(["EVIDENCE_BROKEN"]))
        );
        assert_eq!(desk.read(name), before);
    }
    assert_eq!(refusal(desk.json("audit export --to .", "")), (1, json!(["FILE_UNAVAILABLE"])));
    assert_eq!(refusal(desk.json("audit export --to -", "")), (1, json!(["MALFORMED"])));
    assert_eq!(cursor(&desk, "default"), 0);
}

#[test]
fn a_file_keeps_what_was_cut_from_the_ledger() {
    let desk = Desk::new();
    desk.ok("audit export --to log");
    let before = desk.read("log");
    desk.tamper("DELETE FROM events WHERE sequence > 1");
    assert_shows(&desk.run("audit export --to log", "").stderr, &["its end was cut off"]);
    assert_shows(&desk.run("audit export --after 0 --to log", "").stderr, &["past the end"]);
    assert_eq!(desk.read("log"), before);
}

#[test]
fn an_export_clears_the_backlog_that_stops_calls() {
    let desk = Desk::new();
    desk.activate(&json!({"version": 1, "sink": "siem", "risk": {"critical": {"max_backlog": 2}}}));
    assert_eq!(desk.pay("agent.chain", 1), json!(["EVIDENCE_UNAVAILABLE"]));
    desk.ok("audit export --sink siem --to log");
    assert_eq!(desk.pay("agent.chain", 1), json!([]));
}
