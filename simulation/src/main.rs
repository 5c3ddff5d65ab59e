//! Runs the simulation for as long as it is asked to, or replays one episode.

use anyhow::{Result, anyhow};
use clap::Parser;
use mandat_simulation::Run;
use std::time::Instant;

/// Drives many gates through seeded faults, and checks every step against a model.
#[derive(Parser)]
struct Options {
    /// Play whole episodes until there have been this many operations
    #[arg(long, default_value_t = 100_000)]
    operations: u64,
    /// The seed that all episodes follow from [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
    /// Play only the episode that a failure named, and print all of its steps
    #[arg(long, value_name = "EPISODE", conflicts_with_all = ["operations", "seed"])]
    replay: Option<u64>,
}

fn main() -> Result<()> {
    let (options, mut run, start) = (Options::parse(), Run::default(), Instant::now());
    if let Some(episode) = options.replay {
        let outcome = run.play_episode(episode);
        println!("{}", outcome.as_ref().unwrap_or_else(|failure| &failure.trace).join("\n"));
        return outcome.map(drop).map_err(|failure| failure.cause);
    }

    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..));
    println!("seed {seed}");
    run.play(seed, options.operations)
        .map_err(|failure| anyhow!("after {} operations:\n{failure}", run.operations))?;
    let rate = run.operations as f64 / start.elapsed().as_secs_f64();
    println!("{}{} operations, {rate:.0} a second", run.coverage, run.operations);
    run.coverage.check(run.operations)
}
