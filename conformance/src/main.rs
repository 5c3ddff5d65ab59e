//! Prints the matrix of languages, and that of stores. It runs in the repository's root.

use anyhow::{Context, Result, bail, ensure};
use mandat_conformance::{Driver, Places, Reach, Scenario, Suite};
use mandat_testbed::Database;
use std::{env, path::Path, process::ExitCode, time::Duration};

const USAGE: &str = "usage: mandat-conformance REFERENCE… COLUMN…
  --driver NAME COMMAND…       a language
  --store NAME PLACE COMMAND…  a store, whose PLACE is memory, file or postgres
All must answer the random scenarios as the command REFERENCE… does.
MANDAT_SEED is the seed of the first scenario, if that is not to be 1.";
const SCENARIOS: u64 = 40;
const SCENARIOS_ON_STORES: usize = 10;
const PATIENCE: Duration = Duration::from_secs(120);

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let mut parts = arguments.chunk_by(|_, next| next != "--driver" && next != "--store");
    let reference = parts.next().context(USAGE)?;
    ensure!(arguments.len() > reference.len(), USAGE);
    let (mut drivers, mut stores) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            [option, name, command @ ..] if option == "--driver" => {
                drivers.push(Driver::start(name, command, PATIENCE)?)
            }
            [_, name, place, command @ ..] => stores.extend(store(name, place, command)?),
            _ => bail!(USAGE),
        }
    }
    let suite = Suite::read(Path::new("vectors"))?;
    let first: u32 = env::var("MANDAT_SEED").map_or(Ok(1), |seed| seed.parse()).context(USAGE)?;
    let seeds = u64::from(first)..u64::from(first) + SCENARIOS;
    let scenarios =
        Scenario::record(&suite, seeds, &mut Driver::start("reference", reference, PATIENCE)?)?;
    let reach = Reach::of(&scenarios);
    reach.check()?;
    println!("{reach}");

    let mut failed = 0;
    if !drivers.is_empty() {
        let matrix = mandat_conformance::run(&suite, &scenarios, &mut drivers);
        print!("{matrix}");
        failed += matrix.failed();
    }
    if !stores.is_empty() {
        let scenarios = &scenarios[..SCENARIOS_ON_STORES];
        let matrix = mandat_conformance::run_on_stores(&suite, scenarios, &mut stores);
        print!("\n{matrix}");
        failed += matrix.failed();
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// There is none on PostgreSQL without a server.
fn store(name: &str, place: &str, command: &[String]) -> Result<Option<Driver>> {
    let driver = Driver::start(name, command, PATIENCE)?;
    Ok(match place {
        "memory" => Some(driver),
        "file" => Some(driver.keeping(Places::files()?)),
        "postgres" => Database::named()
            .map(Places::postgres)
            .transpose()?
            .map(|places| driver.keeping(places)),
        _ => bail!(USAGE),
    })
}
