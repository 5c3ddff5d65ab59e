//! Building for wasm32, with whichever toolchain can be had.

use anyhow::{Context, Result, ensure};
use std::{env, path::PathBuf};
use xshell::{Cmd, Shell, cmd};

const TARGET: &str = "wasm32-unknown-unknown";
const CONDA_RUST: &str = "1.96.0";

/// Builds the core for wasm32. That target has a `std`, so the dependencies are checked for it too.
pub fn check_core_needs_no_std(shell: &Shell) -> Result<()> {
    cargo(shell)?
        .args([
            "build",
            "--locked",
            "--package",
            "mandat-core",
            "--no-default-features",
            "--target",
            TARGET,
        ])
        .run()?;
    let format = "{p} [{f}]";
    let crates = cmd!(shell, "cargo tree --package mandat-core --target {TARGET} --edges normal,no-proc-macro --prefix none --format {format}").read()?;
    let with_std: Vec<&str> = crates
        .lines()
        .filter(|line| line.split(['[', ',', ']']).any(|feature| feature == "std"))
        .collect();
    ensure!(
        with_std.is_empty(),
        "the core must not need std, but these crates have it on: {with_std:#?}"
    );
    Ok(())
}

/// A `cargo` that can build for wasm32: the usual one if rustup has or can fetch the target, and
/// otherwise one from conda-forge.
fn cargo(shell: &Shell) -> Result<Cmd<'_>> {
    let (prefix, target_dir) = (
        shell.current_dir().join("target/wasm-toolchain"),
        shell.current_dir().join("target/wasm"),
    );
    let installed =
        PathBuf::from(cmd!(shell, "rustc --print target-libdir --target {TARGET}").read()?)
            .exists();
    if installed
        || (!prefix.exists()
            && cmd!(shell, "rustup target add {TARGET}").ignore_stderr().run().is_ok())
    {
        return Ok(cmd!(shell, "cargo").env("CARGO_TARGET_DIR", target_dir));
    }
    let bin = prefix.join("bin");
    if !bin.join("cargo").exists() {
        cmd!(shell, "micromamba create --yes --quiet --prefix {prefix} --channel conda-forge rust={CONDA_RUST} rust-std-{TARGET}={CONDA_RUST}")
            .run()
            .with_context(|| format!("there is no {TARGET} target: install it with rustup, or install micromamba"))?;
    }
    let path = env::join_paths(
        [bin.clone()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
    )?;
    Ok(shell
        .cmd(bin.join("cargo"))
        .env("PATH", path)
        .env("RUSTC", bin.join("rustc"))
        .env("CARGO_TARGET_DIR", target_dir))
}
