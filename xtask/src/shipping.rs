//! What is shipped must not name the folders that it was built in.

use anyhow::{Context, Result};
use std::{env, path::PathBuf};
use xshell::Shell;

/// The compiler's flags for that.
pub fn rustflags(shell: &Shell) -> Result<Vec<String>> {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or(env::home_dir().map(|home| home.join(".cargo")));
    let registries =
        shell.read_dir(cargo_home.context("cargo has no home")?.join("registry/src"))?;
    Ok(registries
        .iter()
        .map(|registry| format!("--remap-path-prefix={}=crates", registry.display()))
        .collect())
}

/// Cargo's options for a native library. The wheel and the npm package share their compiled crates.
pub fn native_options(shell: &Shell) -> Result<[String; 4]> {
    let flags = [rustflags(shell)?, vec!["-Cstrip=symbols".into()]].concat();
    // Cargo adds these to the flags in .cargo/config.toml, which RUSTFLAGS would replace.
    let config = format!("target.'cfg(all())'.rustflags={flags:?}");
    Ok([
        "--config".into(),
        config,
        "--target-dir".into(),
        native_folder(shell).display().to_string(),
    ])
}

pub fn native_folder(shell: &Shell) -> PathBuf {
    shell.current_dir().join("target/native")
}
