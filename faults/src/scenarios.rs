//! The faults. A scenario that this machine cannot run says so, and has no report.

use crate::audit::Report;
use crate::disk::Disk;
use crate::fleet::THREADS;
use crate::trial::{Plan, Trial};
use anyhow::{Context, Result};
use fastrand::Rng;
use mandat::Ledger;
use mandat_testbed::{Server, program};
use std::{path::Path, thread, time::Duration};

const GATES: usize = THREADS.len();

pub fn kills_on_sqlite(plan: Plan) -> Result<Option<Report>> {
    let folder = tempfile::tempdir()?;
    Trial::run(&file_in(folder.path()), plan, kill).map(Some)
}

pub fn kills_on_postgres(plan: Plan) -> Result<Option<Report>> {
    server()?.map(|server| Trial::run(&server.database().url, plan, kill)).transpose()
}

pub fn restarts(plan: Plan) -> Result<Option<Report>> {
    let Some(server) = server()? else { return Ok(None) };
    // A crash would now lose acknowledged commits, if gates did not override it.
    server.database().sql("ALTER DATABASE postgres SET synchronous_commit = off")?;
    let strike = |trial: &Trial| interrupt(trial, || server.crash(), || server.resume());
    Trial::run(&format!("{}?deadline=2s", server.database().url), plan, strike).map(Some)
}

pub fn full_disks(plan: Plan) -> Result<Option<Report>> {
    let Some(disk) = Disk::mount(32 + 2 * plan.faults)? else { return Ok(None) };
    let ledger = file_in(disk.path());
    let read_and_free = || {
        let read = Ledger::open(&ledger).and_then(|ledger| ledger.unsettled());
        disk.free().and(read.map(drop).context("the ledger cannot be read on a full disk"))
    };
    Trial::run(&ledger, plan, |trial| interrupt(trial, || disk.fill(), read_and_free)).map(Some)
}

fn kill(trial: &Trial) -> Result<()> {
    let (mut random, mut left) = (Rng::with_seed(trial.plan.seed), trial.plan.faults as usize);
    let mut turn = 0;
    while left > 0 {
        turn = (turn + 1) % GATES;
        let places = match random.u8(..20) {
            // With no process left, the next one to open a SQLite file has to recover it.
            0 => (0..GATES.min(left)).collect(),
            // The newest gate may still be opening the ledger.
            1 => vec![(turn + GATES - 1) % GATES],
            _ => vec![turn],
        };
        wait_for_a_moment(trial, turn, &mut random)?;
        trial.fleet.replace(&places)?;
        left -= places.len();
    }
    Ok(())
}

/// Each outage lasts until every gate has met it, and the next waits until every gate works again.
fn interrupt(
    trial: &Trial,
    begin: impl Fn() -> Result<()>,
    end: impl Fn() -> Result<()>,
) -> Result<()> {
    let mut random = Rng::with_seed(trial.plan.seed);
    let gates: Vec<_> = (0..GATES).map(|place| trial.fleet.tally(place)).collect();
    let all_work =
        || gates.iter().try_for_each(|it| trial.wait_for("a gate to work", &it.dispatches));
    all_work()?;
    for outage in 0..trial.plan.faults {
        wait_for_a_moment(trial, random.usize(..GATES), &mut random)?;
        trial.history().outage = Some(outage);
        begin()?;
        let met = gates.iter().try_for_each(|it| trial.wait_for("a refusal", &it.outage_refusals));
        end().and(met)?;
        all_work()?;
    }
    Ok(())
}

/// Any moment in the time of one order, however fast this machine is, once this gate is at work.
fn wait_for_a_moment(trial: &Trial, place: usize, random: &mut Rng) -> Result<()> {
    trial.wait_for("a gate to work", &trial.fleet.tally(place).dispatches)?;
    let pace = trial.history().pace.min(Duration::from_millis(100));
    thread::sleep(pace.mul_f64(random.f64()));
    Ok(())
}

fn server() -> Result<Option<Server>> {
    let installed =
        program("initdb").inspect_err(|error| eprintln!("skipped on PostgreSQL: {error}"));
    installed.ok().map(|_| Server::start()).transpose()
}

fn file_in(folder: &Path) -> String {
    folder.join("ledger.db").display().to_string()
}
