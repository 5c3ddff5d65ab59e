//! Times durable ledgers: beside a bare commit and pgbench, with many callers, grown, and during a
//! large revocation. Rounds are long, so that each has its share of checkpoints and upkeep.
//!
//! `cargo xtask bench ledgers [PART…]` runs some of `sqlite`, `postgres` and `growth`, or all.

mod callers;
mod growth;
mod pgbench;
mod revocation;

use anyhow::{Context, Result};
use callers::callers;
use mandat::Ledger;
use mandat::testing::TestClock;
use mandat_bench::procurement::Organisation;
use mandat_bench::rounds::{Row, interleave};
use mandat_bench::{cpu, floors};
use mandat_testbed::Database;
use std::{env, path::Path, time::Duration};

const ROUND: Duration = Duration::from_millis(200);
const RUN_TIME: Duration = Duration::from_secs(20);

fn main() -> Result<()> {
    let parts: Vec<String> = env::args().skip(1).collect();
    let is_wanted = |part: &str| parts.is_empty() || parts.iter().any(|named| named == part);
    // Beside the program, because the system's temporary folder may be in memory.
    let program = env::current_exe()?;
    let folder = tempfile::tempdir_in(program.parent().context("the program has no folder")?)?;
    println!(
        "CPU: {}.\n\n| work | time a decision | compared | target |\n|---|--:|---|---|",
        cpu::name()
    );

    if is_wanted("sqlite") {
        sqlite(folder.path())?;
    }
    if is_wanted("postgres")
        && let Some(server) = Database::named()
    {
        postgres(&server)?;
    }
    if is_wanted("growth") {
        growth(folder.path())?;
    }
    Ok(())
}

fn sqlite(folder: &Path) -> Result<()> {
    let new = |file| Organisation::at(&folder.join(file));
    let [bare, one, steady, many] = time([
        floors::durable_transaction(folder)?,
        callers("SQLite, one caller", new("one.db")?, 1, None)?,
        steady_state(
            "SQLite, one caller, with an expiry and a nonce to forget for each",
            new("steady.db")?,
        )?,
        callers("SQLite, 32 callers", new("many.db")?, 32, None)?,
    ])?;
    print_row(bare, "", None);
    print_row(
        one,
        &format!("{:.2}x the time of a bare transaction", one.1 / bare.1),
        Some(("at most 1.5x", one.1 / bare.1 <= 1.5)),
    );
    print_row(steady, &format!("{:.2}x the time of a bare transaction", steady.1 / bare.1), None);
    print_row(
        many,
        &format!("{:.2}x the rate of one", one.1 / many.1),
        Some(("at least 4x", one.1 / many.1 >= 4.0)),
    );
    Ok(())
}

/// A short run ends before anything expires, unless its clock hurries.
fn steady_state(name: &'static str, mut org: Organisation) -> Result<Row> {
    let clock = TestClock::new(org.ledger.now());
    org.ledger = org.ledger.with_clock(clock.clone());
    callers(name, org, 1, Some(clock))
}

fn postgres(server: &Database) -> Result<()> {
    for (count, floor, ours) in [
        (1, "pgbench, one client", "PostgreSQL, one caller"),
        (8, "pgbench, 8 clients", "PostgreSQL, 8 callers"),
    ] {
        let [floor, ours] = time([
            pgbench::same_statements(floor, &new_ledger(server)?, count)?,
            callers(ours, Organisation::at(new_ledger(server)?.as_ref())?, count, None)?,
        ])?;
        print_row(floor, "", None);
        print_row(
            ours,
            &format!("{:.2}x the rate of pgbench", floor.1 / ours.1),
            Some(("at least 0.7x", floor.1 / ours.1 >= 0.7)),
        );
    }
    Ok(())
}

fn growth(folder: &Path) -> Result<()> {
    let mut grown = growth::Grown::in_file(&folder.join("grown.db"))?;
    let copy = folder.join("copy.db");
    let names = ["SQLite, empty", "SQLite, 1 million settled calls and 100,000 mandates"];
    compare_growth(names, Organisation::at(&folder.join("empty.db"))?, &grown)?;
    // A copy by hand is a second ledger with the same id, which nothing but a benchmark may want.
    grown.copy_to(&copy)?;
    revocation::measure("SQLite", &grown)?;

    if let Some(server) = Database::named() {
        let database = server.sibling()?;
        Ledger::migrate(&database.url)?;
        let url = database.organisation()?;
        grown.org.ledger = Ledger::open(&copy)?.move_to(&url, &mut |_, _| ())?;
        // Or the server would still be at this in the background.
        database.sql("VACUUM ANALYZE").and(database.sql("CHECKPOINT"))?;
        let names =
            ["PostgreSQL, empty", "PostgreSQL, 1 million settled calls and 100,000 mandates"];
        compare_growth(names, Organisation::at(new_ledger(&server)?.as_ref())?, &grown)?;
        revocation::measure("PostgreSQL", &grown)?;
    }
    Ok(())
}

fn compare_growth(
    names: [&'static str; 2],
    empty: Organisation,
    grown: &growth::Grown,
) -> Result<()> {
    let [empty, grown] = time([callers(names[0], empty, 1, None)?, grown.decisions(names[1])])?;
    print_row(empty, "", None);
    print_row(
        grown,
        &format!("{:.2}x the time when empty", grown.1 / empty.1),
        Some(("at most 1.3x", grown.1 / empty.1 <= 1.3)),
    );
    Ok(())
}

/// The URL of an ordinary role, under row-level security, in a database of its own.
fn new_ledger(server: &Database) -> Result<String> {
    let database = server.sibling()?;
    Ledger::migrate(&database.url)?;
    database.organisation()
}

fn time<const N: usize>(rows: [Row; N]) -> Result<[(&'static str, f64); N]> {
    let timings = interleave(rows.into(), ROUND, RUN_TIME)?;
    timings.rows.try_into().ok().context("a row is missing")
}

fn print_row((name, seconds): (&str, f64), compared: &str, target: Option<(&str, bool)>) {
    let target =
        target.map(|(target, met)| format!("{target}: {}", if met { "met" } else { "missed" }));
    println!("| {name} | {:.0} µs | {compared} | {} |", seconds * 1e6, target.unwrap_or_default());
}
