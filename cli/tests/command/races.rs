//! Processes that ask at the same moment, on one ledger.

use crate::desk::{Desk, feed, finish};
use serde_json::{Value, json};

/// Starts every process before any gets its input. Returns the number that succeeded.
fn race(desk: &Desk, words: &str, inputs: &[String], refusal: &str) -> usize {
    let mut racers: Vec<_> =
        inputs.iter().map(|_| desk.start(&format!("{words} --json"))).collect();
    racers.iter_mut().zip(inputs).for_each(|(racer, input)| feed(racer, input));
    let refused: Vec<Value> = racers
        .into_iter()
        .map(finish)
        .filter(|ran| ran.status != 0)
        .map(|ran| ran.json())
        .collect();
    for answer in &refused {
        assert_eq!(answer["reason_codes"], json!([refusal]), "{answer}");
    }
    inputs.len() - refused.len()
}

fn calls_of_siblings(desk: &Desk, terms: &str, euros: u32) -> Vec<String> {
    let call = |_| {
        desk.write("child.chain", desk.child(terms));
        desk.payment("child.chain", euros)
    };
    (0..20).map(call).collect()
}

#[test]
fn twenty_siblings_that_each_spend_10_of_100_get_exactly_ten_allows() {
    for desk in Desk::on_each_store() {
        assert_eq!(
            race(
                &desk,
                "authorize",
                &calls_of_siblings(&desk, "--max-budget 100", 10),
                "BUDGET_EXCEEDED"
            ),
            10
        );
        assert_eq!(desk.available(), "0");
    }
}

#[test]
fn siblings_cannot_clone_their_parents_uses() {
    for desk in Desk::on_each_store() {
        desk.write("agent.chain", desk.child("--max-uses 3"));
        assert_eq!(
            race(
                &desk,
                "authorize",
                &calls_of_siblings(&desk, "--max-uses 3", 0),
                "USES_EXHAUSTED"
            ),
            3
        );
    }
}

#[test]
fn siblings_cannot_be_allocated_the_same_budget() {
    for desk in Desk::on_each_store() {
        let chains: Vec<_> = (0..12).map(|_| desk.child("--max-budget 30")).collect();
        assert_eq!(race(&desk, "allocate", &chains, "ALLOCATION_EXCEEDS_REMAINING"), 3);
        assert_eq!(desk.available(), "10");
    }
}

#[test]
fn workers_that_send_the_same_nonce_get_one_allow() {
    for desk in Desk::on_each_store() {
        assert_eq!(
            race(&desk, "authorize", &vec![desk.payment("agent.chain", 1); 12], "REPLAY"),
            1
        );
    }
}

#[test]
fn one_reservation_is_dispatched_once() {
    for desk in Desk::on_each_store() {
        let call = desk.payment("agent.chain", 1);
        assert_eq!(
            race(
                &desk,
                &format!("dispatch {}", desk.reserve(&call)),
                &vec![call; 12],
                "INVALID_TRANSITION"
            ),
            1
        );
    }
}

#[test]
fn a_cached_chain_does_not_outlive_a_revocation_by_another_process() {
    let desk = Desk::new();
    let ledger = mandat::Ledger::open(desk.0.path().join("ledger.db")).unwrap();
    assert!(ledger.authorize_json(desk.payment("agent.chain", 1)).is_allowed());
    desk.ok("revoke agent.chain");
    assert_eq!(
        ledger.authorize_json(desk.payment("agent.chain", 1)).reason_codes,
        [mandat::Reason::Revoked]
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "skipped: only Linux has the locks for this")]
fn a_stray_close_of_the_file_loses_no_write() {
    let desk = Desk::new();
    let path = desk.0.path().join("ledger.db");
    let ledger = mandat::Ledger::open(&path).unwrap();
    // This drops our POSIX locks, so the next command would take itself for the last user.
    std::fs::read(&path).unwrap();
    assert_eq!(desk.available(), "100");
    assert!(ledger.authorize_json(desk.payment("agent.chain", 30)).is_allowed());
    assert_eq!(desk.available(), "70");

    drop(ledger);
    assert!(!desk.0.path().join("ledger.db-wal").exists(), "the last user folds the log in");
}
