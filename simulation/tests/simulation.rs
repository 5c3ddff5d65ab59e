//! A brief run, and proof that a run can fail.

use mandat_simulation::{Coverage, Flaw, Run};

#[test]
fn the_ledger_agrees_with_the_model_in_a_run_that_reaches_every_goal() {
    let mut run = Run::default();
    run.play(1, 4000).unwrap();
    run.coverage.check(run.operations).unwrap();
}

#[test]
fn a_run_that_reaches_nothing_fails() {
    assert!(Coverage::default().check(4000).is_err());
}

#[test]
fn a_seed_gives_the_same_trace_twice() {
    let trace = |seed| Run::default().play_episode(seed).unwrap();
    let first = trace(7);
    assert_eq!(first, trace(7));
    assert_ne!(first, trace(8));
}

#[test]
fn every_flaw_of_the_store_is_caught_and_replayed() {
    let lost = ["account", "nonce", "in_flight", "attempt", "reservation", "tally", "approval"];
    let stale = ["account", "reservation", "account_standing"];
    let others = [Flaw::LostEntry("unsettled"), Flaw::LostEntry("deadlines"), Flaw::LostCommit];
    for flaw in [&lost.map(Flaw::LostWrite)[..], &stale.map(Flaw::StaleRead), &others].concat() {
        let flawed = || Run { flaw: Some(flaw), ..Run::default() };
        let mut run = flawed();
        let Err(failure) = run.play(1, 20_000) else { panic!("{flaw:?} was not caught") };
        println!("{flaw:?}, after {} operations: {:#}", run.operations, failure.cause);
        let replayed = flawed().play_episode(failure.episode).unwrap_err();
        assert_eq!(replayed.trace, failure.trace);
    }
}
