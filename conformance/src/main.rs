//! `mandat-conformance --driver NAME COMMAND… [--driver NAME COMMAND…]…`, in the repository's root.

use anyhow::{Context, Result, ensure};
use mandat_conformance::{Driver, Suite};
use std::{path::Path, process::ExitCode, time::Duration};

const USAGE: &str = "usage: mandat-conformance --driver NAME COMMAND… [--driver NAME COMMAND…]…";
const PATIENCE: Duration = Duration::from_secs(120);

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    ensure!(arguments.first().is_some_and(|first| first == "--driver"), USAGE);
    let mut drivers = Vec::new();
    for words in arguments[1..].split(|word| word == "--driver") {
        let (name, command) = words.split_first().context(USAGE)?;
        drivers.push(Driver::start(name, command, PATIENCE)?);
    }
    let suite = Suite::read(Path::new("vectors"))?;
    let matrix = mandat_conformance::run(&suite, &mut drivers);
    print!("{matrix}");
    Ok(if matrix.failed() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
