//! Real faults under real gates: kills, a database that crashes, and a full disk.

mod audit;
mod disk;
mod fleet;
mod gate;
mod history;
mod line;
mod purses;
mod scenarios;
mod supplier;
mod table;
mod trial;
mod workload;

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use gate::Flaw;
use trial::Plan;

/// Checks that no fault doubles an order or loses an acknowledged write.
#[derive(Parser)]
#[command(arg_required_else_help = true)]
struct Arguments {
    /// Kill this many gate processes, on each store
    #[arg(long, default_value_t = 0)]
    kills: u64,
    /// The stores for --kills
    #[arg(long, value_delimiter = ',', default_value = "sqlite,postgres")]
    store: Vec<Store>,
    /// Crash and restart PostgreSQL this many times
    #[arg(long, default_value_t = 0)]
    restarts: u64,
    /// Fill the disk under SQLite this many times
    #[arg(long, default_value_t = 0)]
    full_disks: u64,
    /// Chooses the orders and the moments [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// Plant a flaw in the gates, which must fail the run
    #[arg(long)]
    flaw: Option<Flaw>,
    #[command(subcommand)]
    child: Option<Child>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Store {
    Sqlite,
    Postgres,
}

#[derive(Subcommand)]
enum Child {
    #[command(hide = true)]
    Gate { setup: String },
}

fn main() -> Result<()> {
    let Arguments { kills, store, restarts, full_disks, seed, flaw, child } = Arguments::parse();
    if let Some(Child::Gate { setup }) = child {
        return gate::serve(&serde_json::from_str(&setup)?);
    }
    let seed = seed.unwrap_or_else(|| fastrand::u32(..).into());
    println!("seed {seed}");
    let kills_on = |wanted| if store.contains(&wanted) { kills } else { 0 };
    let scenarios: [(_, _, fn(Plan) -> _); 4] = [
        ("kills, SQLite", kills_on(Store::Sqlite), scenarios::kills_on_sqlite),
        ("kills, PostgreSQL", kills_on(Store::Postgres), scenarios::kills_on_postgres),
        ("restarts", restarts, scenarios::restarts),
        ("full disks", full_disks, scenarios::full_disks),
    ];
    let mut columns = Vec::new();
    for (name, faults, scenario) in scenarios.into_iter().filter(|(_, faults, _)| *faults > 0) {
        let report = scenario(Plan { faults, seed, flaw }).map_err(|error| error.context(name))?;
        columns.extend(report.map(|report| (name, report)));
    }
    table::print(&columns);
    columns.iter().try_for_each(|(name, it)| it.verdict().map_err(|error| error.context(*name)))
}
