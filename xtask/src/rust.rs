//! The Rust crates.

use crate::wasm;
use anyhow::Result;
use xshell::{Shell, cmd};

pub fn test(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(
        shell,
        "cargo clippy --locked --workspace --all-targets --features xtask/bindgen -- -D warnings"
    )
    .run()?;
    cmd!(shell, "cargo doc --locked --no-deps --features mandat/bridge")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    wasm::lint(shell)?;
    wasm::check_core_needs_no_std(shell)?;
    // With its output shown, a test that cannot run here says that it was skipped.
    let packages = [
        "mandat-core",
        "mandat",
        "mandat-cli",
        "mandat-simulation",
        "mandat-faults",
        "procurement",
        "xtask",
    ]
    .map(|name| ["--package", name])
    .concat();
    Ok(cmd!(shell, "cargo test --locked {packages...} --features mandat/bridge -- --nocapture")
        .run()?)
}

pub fn bench(shell: &Shell, filter: &[&str]) -> Result<()> {
    Ok(cmd!(shell, "cargo run --locked --release --package mandat-bench -- {filter...}").run()?)
}

pub fn bench_ledgers(shell: &Shell, parts: &[&str]) -> Result<()> {
    let program = ["--package", "mandat-bench", "--bin", "mandat-bench-ledgers"];
    Ok(cmd!(shell, "cargo run --locked --release {program...} -- {parts...}").run()?)
}
