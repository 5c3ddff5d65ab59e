//! The harness fails a driver that is wrong. Each here is the Rust driver with `sed` in its way.

use mandat_conformance::{Driver, Reach, Scenario, Suite};
use std::{path::Path, process::Command, time::Duration};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const RUST: &str = env!("CARGO_BIN_EXE_mandat-rust-driver");

fn start(script: &str) -> Driver {
    let line = ["sh", "-c", script, RUST].map(String::from);
    Driver::start("tested", &line, Duration::from_secs(60)).unwrap()
}

fn answering(edit: &str) -> Driver {
    start(&format!(r#""$0" | sed -u -E '{edit}'"#))
}

fn suite() -> Suite {
    let mut suite = Suite::read(&Path::new(ROOT).join("vectors")).unwrap();
    suite.groups.retain(|group| group.name == "attacks");
    suite
}

/// The printed matrix of the attacks and one scenario, which must have failed or not.
fn matrix(driver: Driver, fails: bool) -> String {
    let suite = suite();
    let scenarios = Scenario::record(&suite, 7..8, &mut start(r#"exec "$0""#)).unwrap();
    let matrix = mandat_conformance::run(&suite, &scenarios, &mut [driver]);
    assert_eq!(matrix.failed() > 0, fails, "{matrix}");
    matrix.to_string()
}

#[track_caller]
fn assert_fails(driver: Driver, saying: &str) {
    let printed = matrix(driver, true);
    assert!(printed.contains(saying), "{printed}");
}

#[test]
fn a_sound_driver_passes() {
    assert!(matrix(answering(""), false).ends_with(" passed, 0 failed\n"));
}

#[test]
fn one_that_always_allows_fails() {
    let allow = r#"/"effect":"deny"/{s/"deny"/"allow"/; s/"reason_codes":\[[^]]*/"reason_codes":[/; s/"reservation":null/"reservation":"res_1"/}"#;
    assert_fails(answering(allow), r#"expected effect "deny""#);
}

#[test]
fn one_that_drops_a_reason_code_fails() {
    assert_fails(answering(r#"s/,"USES_EXHAUSTED"\]/]/"#), "expected reason_codes");
}

#[test]
fn one_that_adds_a_reason_code_fails() {
    assert_fails(answering(r#"s/\["REPLAY"/&,"EXPIRED"/"#), "attack 10");
}

#[test]
fn one_that_is_off_in_a_balance_fails() {
    assert_fails(answering(r#"s/"5800"/"5800.000000001"/"#), "expected budget");
}

#[test]
fn one_that_refuses_a_step_with_no_expectation_fails() {
    let refuse = r#"s/^\{"budget".*/{"error":{"reason_codes":["NOT_FOUND"]}}/"#;
    assert_fails(answering(refuse), r#"step 1, "allocate""#);
}

#[test]
fn one_that_is_wrong_only_with_native_values_fails() {
    let driver = start(r#"sed -u '/"native":true/s/quantity/count/' | "$0""#);
    assert_fails(driver, "as native values");
}

#[test]
fn one_that_differs_where_no_vector_looks_fails_with_the_seed() {
    let driver = answering(r#"s/"code":"[a-z_]*"/"code":"other"/"#);
    assert_fails(driver, "random scenarios: MANDAT_SEED=7");
}

#[test]
fn one_whose_approvals_are_not_accepted_fails() {
    assert_fails(answering(r#"s/("approval":".*\.)..../\1AAAA/"#), "tested: signed in tested");
}

#[test]
fn one_that_dies_fails() {
    assert_fails(start(r#"sed -u 30q | "$0""#), "the tested driver died");
}

#[test]
fn one_that_writes_something_else_fails() {
    assert_fails(answering("30s/.*/warning/"), "no JSON object");
}

#[test]
fn one_that_hangs_fails() {
    let line = ["sleep", "600"].map(String::from);
    let driver = Driver::start("tested", &line, Duration::from_millis(100)).unwrap();
    assert_fails(driver, "the tested driver hung");
}

#[test]
fn scenarios_that_never_get_through_are_refused() {
    let mut never = answering(r#"s/"allow"/"deny"/; s/"ran":true/"ran":false/"#);
    let scenarios = Scenario::record(&suite(), 1..21, &mut never).unwrap();
    assert!(Reach::of(&scenarios).check().unwrap_err().to_string().contains(" 0 allows"));
}

#[test]
fn a_failure_is_in_the_exit_status() {
    let mut harness = Command::new(env!("CARGO_BIN_EXE_mandat-conformance"));
    let output =
        harness.current_dir(ROOT).args([RUST, "--driver", "dead", "true"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("\n0 passed, "));
}
