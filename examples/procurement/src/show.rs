//! Prints what happened to each call, and fails if that is not what should have.

use anyhow::{Context, Result};
use mandat::{Decision, Error, GuardError, Issue, Reason};
use std::convert::Infallible;

type Guarded = Result<String, GuardError<String, Infallible>>;

pub fn allowed(what: &str, outcome: Guarded) -> Result<()> {
    println!(
        "  allowed  {what}: {}",
        outcome.with_context(|| format!("{what}: this should have run"))?
    );
    Ok(())
}

pub fn refused(what: &str, reason: Reason, outcome: impl Outcome) -> Result<()> {
    let issue = outcome.issues().into_iter().find(|issue| issue.reason == reason);
    let issue =
        issue.with_context(|| format!("{what}: this should have been refused as {reason}"))?;
    println!("  refused  {what}\n           {reason}  {issue}");
    Ok(())
}

/// Anything that may have been refused.
pub trait Outcome {
    fn issues(self) -> Vec<Issue>;
}

impl Outcome for Decision {
    fn issues(self) -> Vec<Issue> {
        self.issues
    }
}

impl Outcome for Guarded {
    fn issues(self) -> Vec<Issue> {
        match self {
            Err(GuardError::Denied(denied)) => denied.into_decision().issues,
            _ => Vec::new(),
        }
    }
}

impl<T> Outcome for Result<T, Error> {
    fn issues(self) -> Vec<Issue> {
        self.err().map(Error::into_issues).unwrap_or_default()
    }
}
