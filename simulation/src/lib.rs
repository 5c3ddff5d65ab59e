//! A seeded simulation of many gates on one ledger, checked step by step against a model.

mod audit;
mod coverage;
mod episode;
mod exchange;
mod flaw;
mod gate;
mod model;
mod steps;
mod store;
mod supplier;

pub use coverage::Coverage;
pub use flaw::Flaw;

use anyhow::anyhow;
use episode::Episode;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How many lines of its trace a failure shows.
const LAST_LINES: usize = 30;

/// Episodes so far. Only counts are kept of them.
#[derive(Debug, Default)]
pub struct Run {
    /// What to plant in the store.
    pub flaw: Option<Flaw>,
    /// How many operations the gates have asked of the ledger.
    pub operations: u64,
    /// What those reached.
    pub coverage: Coverage,
}

/// An episode in which the ledger broke a rule.
pub struct Failure {
    /// The episode's seed.
    pub episode: u64,
    /// Its steps, up to the one that failed.
    pub trace: Vec<String>,
    /// What was wrong.
    pub cause: anyhow::Error,
}

impl Run {
    /// Plays the episodes that follow from `seed`, until there have been so many operations.
    pub fn play(&mut self, seed: u64, operations: u64) -> Result<(), Failure> {
        let mut seeds = fastrand::Rng::with_seed(seed);
        while self.operations < operations {
            self.play_episode(seeds.u64(..))?;
        }
        Ok(())
    }

    /// Plays one episode, and returns its trace.
    pub fn play_episode(&mut self, seed: u64) -> Result<Vec<String>, Failure> {
        let failure = |trace, cause| Failure { episode: seed, trace, cause };
        let mut episode = Episode::new(seed, self.flaw, &mut self.coverage)
            .map_err(|cause| failure(Vec::new(), cause))?;
        let outcome = catch_unwind(AssertUnwindSafe(|| episode.run()));
        self.operations += episode.operations;
        match outcome.unwrap_or_else(|_| Err(anyhow!("it panicked"))) {
            Ok(()) => Ok(episode.trace),
            Err(cause) => Err(failure(episode.trace, cause)),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Failure { episode, trace, cause } = self;
        let last = &trace[trace.len().saturating_sub(LAST_LINES)..];
        writeln!(f, "{}\n\nepisode {episode} failed: {cause:#}", last.join("\n"))?;
        write!(f, "replay it: cargo run -p mandat-simulation -- --replay {episode}")
    }
}

/// As `Display`, so that a failed test shows how to replay it.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}
