//! Prints the matrix. It runs in the repository's root.

use anyhow::{Context, Result, bail};
use mandat_conformance::{Driver, Reach, Scenario, Suite};
use std::{env, path::Path, process::ExitCode, time::Duration};

const USAGE: &str =
    "usage: mandat-conformance REFERENCE… --driver NAME COMMAND… [--driver NAME COMMAND…]…
The drivers must answer the random scenarios as the command REFERENCE… does.
MANDAT_SEED is the seed of the first scenario, if that is not to be 1.";
const SCENARIOS: u64 = 40;
const PATIENCE: Duration = Duration::from_secs(120);

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let commands: Vec<_> = arguments.split(|word| word == "--driver").collect();
    let [reference @ [_, ..], named @ ..] = &commands[..] else { bail!(USAGE) };
    let start = |words: &&[String]| {
        let (name, command) = words.split_first().context(USAGE)?;
        Driver::start(name, command, PATIENCE)
    };
    let mut drivers = named.iter().map(start).collect::<Result<Vec<_>>>()?;
    if drivers.is_empty() {
        bail!(USAGE);
    }
    let suite = Suite::read(Path::new("vectors"))?;
    let first: u32 = env::var("MANDAT_SEED").map_or(Ok(1), |seed| seed.parse()).context(USAGE)?;
    let seeds = u64::from(first)..u64::from(first) + SCENARIOS;
    let scenarios =
        Scenario::record(&suite, seeds, &mut Driver::start("reference", reference, PATIENCE)?)?;
    let reach = Reach::of(&scenarios);
    reach.check()?;
    println!("{reach}");

    let matrix = mandat_conformance::run(&suite, &scenarios, &mut drivers);
    print!("{matrix}");
    Ok(if matrix.failed() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
