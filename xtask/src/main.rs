//! `cargo xtask`: the one way to test and benchmark all of Mandat.

mod wasm;

use anyhow::{Result, bail};
use std::path::Path;
use xshell::{Shell, cmd};

const USAGE: &str = "usage: cargo xtask TASK
  test            the linters and every test
  lint            the linters alone
  bench [FILTER]  time Mandat beside its peers; FILTER picks rows by name";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new(".")));
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", [])) => lint(&shell).and_then(|()| test(&shell)),
        Some(("lint", [])) => lint(&shell),
        Some(("bench", filter)) => {
            Ok(cmd!(shell, "cargo run --release --package mandat-bench -- {filter...}").run()?)
        }
        _ => bail!(USAGE),
    }
}

fn lint(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets -- -D warnings").run()?;
    cmd!(shell, "cargo doc --locked --no-deps").env("RUSTDOCFLAGS", "-D warnings").run()?;
    Ok(())
}

fn test(shell: &Shell) -> Result<()> {
    wasm::check_core_needs_no_std(shell)?;
    // With its output shown, a test that cannot run here says that it was skipped.
    cmd!(
        shell,
        "cargo test --locked --workspace --exclude mandat-bench --exclude xtask -- --nocapture"
    )
    .run()?;
    Ok(())
}
