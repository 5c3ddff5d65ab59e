//! The conformance harness, over every language's driver.

use crate::wasm::{self, Abi};
use anyhow::Result;
use xshell::Shell;

pub fn run(shell: &Shell, _only: &[&str]) -> Result<()> {
    for abi in [Abi::Plain, Abi::JavaScript] {
        println!("{}", wasm::build(shell, abi)?.display());
    }
    Ok(())
}
