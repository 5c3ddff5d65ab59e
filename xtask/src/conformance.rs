//! The conformance harness, over every language's driver.

use crate::{go, node, python};
use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const NAMES: [&str; 6] = ["rust", "python", "node", "node-native", "node-wasm", "go"];

type Drivers = Vec<(&'static str, Vec<String>)>;

/// Runs the matrix on the named drivers. With no name it runs all, and the harness's own tests.
pub fn run(shell: &Shell, only: &[&str]) -> Result<()> {
    ensure!(only.iter().all(|name| NAMES.contains(name)), "the drivers are {}", NAMES.join(", "));
    cmd!(shell, "cargo build --locked --package mandat-conformance").run()?;
    let mut words = vec![built(shell, "mandat-rust-driver")];
    for (name, command) in drivers(shell, only)? {
        words.extend(["--driver".into(), name.into()].into_iter().chain(command));
    }
    let harness = built(shell, "mandat-conformance");
    Ok(cmd!(shell, "{harness} {words...}").run()?)
}

fn drivers(shell: &Shell, only: &[&str]) -> Result<Drivers> {
    let builders: [(&str, fn(&Shell) -> Result<Drivers>); 4] = [
        ("rust", |shell| Ok(vec![("rust", vec![built(shell, "mandat-rust-driver")])])),
        ("python", python::drivers),
        ("node", node::drivers),
        ("go", go::drivers),
    ];
    let mut drivers = Vec::new();
    for (language, build) in builders {
        let whole = only.is_empty() || only.contains(&language);
        if whole || only.iter().any(|name| name.starts_with(language)) {
            drivers
                .extend(build(shell)?.into_iter().filter(|(name, _)| whole || only.contains(name)));
        }
    }
    Ok(drivers)
}

fn built(shell: &Shell, program: &str) -> String {
    format!("{}/debug/{program}", shell.var("CARGO_TARGET_DIR").unwrap_or("target".into()))
}
