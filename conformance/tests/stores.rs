//! The store suite fails a store that is wrong. Each here is the Rust driver with `sed` in its way.

use mandat_conformance::{Driver, Places, Scenario, Suite, run_on_stores};
use mandat_testbed::Database;
use std::{path::Path, time::Duration};

fn start(script: &str) -> Driver {
    let line = ["sh", "-c", script, env!("CARGO_BIN_EXE_mandat-rust-driver")].map(String::from);
    Driver::start("tested", &line, Duration::from_secs(60)).unwrap()
}

/// The failures in one scenario, the races and the reopening.
fn failures(script: &str, places: Places) -> Vec<String> {
    let mut suite = Suite::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../vectors")).unwrap();
    suite.groups.clear();
    let scenarios = Scenario::record(&suite, 7..8, &mut start(r#"exec "$0""#)).unwrap();
    let matrix = run_on_stores(&suite, &scenarios, &mut [start(script).keeping(places)]);
    let printed = matrix.to_string();
    printed
        .lines()
        .filter_map(|line| line.strip_prefix("FAILED tested: "))
        .map(String::from)
        .collect()
}

#[test]
fn one_that_lets_one_racer_too_many_through_fails() {
    let script = r#""$0" | sed -u -E '/"answers"/s/"reason_codes":\["[^]]*/"reason_codes":[/'"#;
    let failures = failures(script, Places::files().unwrap());
    assert!(failures.iter().all(|failure| failure.starts_with("races: ")), "{failures:?}");
    assert_eq!(failures.len(), 6);
}

#[test]
fn one_that_comes_back_empty_fails() {
    let script = r#"sed -u 's/"do":"open"/"do":"time"/' | "$0""#;
    let failures = failures(script, Places::files().unwrap());
    assert!(failures.iter().all(|failure| failure.starts_with("reopening: ")), "{failures:?}");
    assert_eq!(failures.len(), 3);
}

#[test]
fn one_whose_ids_may_differ_fails_on_any_other_difference() {
    let Some(server) = Database::named() else { return };
    let script = r#""$0" | sed -u 's/"code":"[a-z_]*"/"code":"other"/'"#;
    let failures = failures(script, Places::postgres(server).unwrap());
    assert!(failures[0].starts_with("random scenarios: MANDAT_SEED=7"), "{failures:?}");
}
