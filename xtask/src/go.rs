//! go

use anyhow::{Result, bail};
use xshell::Shell;

pub fn test(_: &Shell) -> Result<()> {
    bail!("not built")
}

pub fn dist(_: &Shell) -> Result<()> {
    bail!("not built")
}

pub fn bench(_: &Shell) -> Result<()> {
    bail!("not built")
}

/// Builds the conformance driver, and returns each way to run it: a name and a command line.
pub fn drivers(_: &Shell) -> Result<Vec<(&'static str, Vec<String>)>> {
    bail!("not built")
}
