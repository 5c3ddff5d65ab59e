//! The conformance harness, over every language's driver.

use crate::{go, node, python};
use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

const NAMES: [&str; 6] = ["rust", "python", "node", "node-native", "node-wasm", "go"];

const WORKERD: &str = "conformance/drivers/node/workerd.mjs";

type Drivers = Vec<(&'static str, Vec<String>)>;
type Builder = fn(&Shell) -> Result<Drivers>;

/// Prints the matrices for the named drivers and their stores. With no name it does so for all,
/// after the harness's own tests and the race on one SQLite file.
pub fn run(shell: &Shell, only: &[&str]) -> Result<()> {
    ensure!(only.iter().all(|name| NAMES.contains(name)), "the drivers are {}", NAMES.join(", "));
    if only.is_empty() {
        cmd!(shell, "cargo test --locked --package mandat-conformance").run()?;
    }
    cmd!(shell, "cargo build --locked --package mandat-conformance").run()?;
    let drivers = drivers(shell, only)?;
    if only.is_empty() {
        share_one_file(shell, &drivers)?;
    }
    let mut harness = shell.cmd(built(shell, "mandat-conformance"));
    harness = harness.arg(built(shell, "mandat-rust-driver"));
    for (name, command) in drivers {
        harness = harness.args(["--driver", name]).args(&command).args(stores(name, &command));
    }
    Ok(harness.run()?)
}

/// The harness's options for the stores that are reached through a driver, or with what it built.
fn stores<'a>(driver: &str, command: &'a [String]) -> Vec<&'a str> {
    let own: Vec<&str> = command.iter().map(String::as_str).collect();
    let store = |name, place, command: &[&'a str]| [&["--store", name, place], command].concat();
    match driver {
        "rust" => vec![
            store("memory", "memory", &own),
            store("sqlite", "file", &own),
            store("postgres", "postgres", &own),
        ],
        "node-wasm" => vec![
            store("node-map", "memory", &[&own[..], &["map"]].concat()),
            store("do-sqlite", "file", &["node", WORKERD, "sqlite"]),
            store("do-key-value", "file", &["node", WORKERD, "key-value"]),
        ],
        "go" => vec![store("go-bbolt", "file", &own)],
        _ => Vec::new(),
    }
    .concat()
}

fn drivers(shell: &Shell, only: &[&str]) -> Result<Drivers> {
    let builders: [(&str, Builder); 4] = [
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

fn share_one_file(shell: &Shell, drivers: &Drivers) -> Result<()> {
    // The Python driver's interpreter is the one that has the wheel.
    let python = drivers.iter().find(|(name, _)| *name == "python");
    let python = python.and_then(|(_, line)| line.first()).context("there is no Python driver")?;
    cmd!(shell, "cargo build --locked --bin mandat").run()?;
    let (race, command) = (built(shell, "mandat-shared-file"), built(shell, "mandat"));
    Ok(cmd!(shell, "{race} {python} {command}").run()?)
}

fn built(shell: &Shell, program: &str) -> String {
    format!("{}/debug/{program}", shell.var("CARGO_TARGET_DIR").unwrap_or("target".into()))
}
