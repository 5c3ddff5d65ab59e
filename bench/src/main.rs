//! Times Mandat beside its peers and the floors that signatures and disks set.
//!
//! `cargo xtask bench [FILTER]` runs the rows whose names contain `FILTER`, or all of them.

mod mandat_rows;
mod report;
mod rules;
mod tenuo_rows;

use anyhow::{Context, Result, bail, ensure};
use mandat_bench::{floors, rounds};
use std::{env, time::Duration};

/// If slow rows had longer rounds, the scheduler would interrupt more of theirs.
const ROUND: Duration = Duration::from_millis(2);
const RUN_TIME: Duration = Duration::from_secs(20);

fn main() -> Result<()> {
    let filter = match env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        [filter] => filter.to_lowercase(),
        _ => bail!("usage: cargo xtask bench [FILTER]"),
    };
    // Beside the program, because the system's temporary folder may be in memory.
    let program = env::current_exe()?;
    let folder = tempfile::tempdir_in(program.parent().context("the program has no folder")?)?;

    let mut rows = vec![floors::verify_strict()?];
    rows.extend(tenuo_rows::all()?);
    rows.extend(mandat_rows::on_memory()?);
    rows.push(floors::durable_transaction(folder.path())?);
    rows.extend(mandat_rows::on_sqlite(folder.path())?);

    let names: Vec<_> = rows.iter().map(|row| row.name).collect();
    rows.retain(|row| row.name.to_lowercase().contains(&filter));
    ensure!(!rows.is_empty(), "no row contains {filter:?}. The rows are:\n{}", names.join("\n"));

    report::print(&rounds::interleave(rows, ROUND, RUN_TIME)?);
    Ok(())
}
