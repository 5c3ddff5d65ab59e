//! Every scenario, briefly, and flaws that must be found.

use std::process::Command;

/// Whether the run passed, and all that it printed.
fn run(arguments: &str) -> (bool, String) {
    let program = env!("CARGO_BIN_EXE_mandat-faults");
    let output = Command::new(program).args(arguments.split(' ')).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn assert_passes(arguments: &str) {
    let (passed, printed) = run(arguments);
    println!("{printed}");
    assert!(passed, "{arguments}");
}

fn assert_finds(flaw: &str, breaches: &[&str]) {
    let (passed, printed) = run(&format!("--kills 20 --store sqlite --seed 1 --flaw {flaw}"));
    assert!(!passed && breaches.iter().all(|breach| printed.contains(breach)), "{printed}");
}

#[test]
fn killed_gates_double_no_order_and_lose_no_write_on_sqlite() {
    assert_passes("--kills 40 --store sqlite");
}

#[test]
fn killed_gates_double_no_order_and_lose_no_write_on_postgres() {
    assert_passes("--kills 40 --store postgres");
}

#[test]
fn gates_recover_by_themselves_from_crashes_of_postgres() {
    assert_passes("--restarts 4");
}

#[test]
fn gates_go_on_once_a_full_disk_has_room_again() {
    assert_passes("--full-disks 5");
}

#[test]
fn a_retry_that_skips_the_guard_is_caught() {
    assert_finds("unguarded-retry", &["was doubled", "has no committed reservation"]);
}

#[test]
fn an_acknowledged_commit_that_is_missing_is_caught() {
    assert_finds("lost-commit", &["was acknowledged, and is not in the records", "for a bill of"]);
}
