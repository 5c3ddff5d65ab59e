//! The PostgreSQL server that tests and benchmarks use.

use anyhow::Result;
use mandat_testbed::VARIABLE;
use xshell::Shell;

/// Runs `task` with [`VARIABLE`] naming a server: the user's, or else one that ends with the task.
pub fn serve(shell: &Shell, task: impl FnOnce() -> Result<()>) -> Result<()> {
    match shell.var_os(VARIABLE) {
        Some(url) if !url.is_empty() => task(),
        _ => serve_own(shell, task),
    }
}

#[cfg(unix)]
fn serve_own(shell: &Shell, task: impl FnOnce() -> Result<()>) -> Result<()> {
    use anyhow::Context;

    install(shell)?;
    let server =
        mandat_testbed::Server::start().with_context(|| advice("none could be started"))?;
    let _named = shell.push_env(VARIABLE, server.database().url);
    task()
}

#[cfg(not(unix))]
fn serve_own(_: &Shell, _: impl FnOnce() -> Result<()>) -> Result<()> {
    anyhow::bail!(advice("one is started only on Unix"))
}

#[cfg(unix)]
fn install(shell: &Shell) -> Result<()> {
    use xshell::cmd;

    let has_apt = || cmd!(shell, "apt-get --version").quiet().output().is_ok();
    let is_root = || cmd!(shell, "id -u").read().is_ok_and(|id| id == "0");
    if mandat_testbed::program("initdb").is_err() && is_root() && has_apt() {
        cmd!(shell, "apt-get update --quiet").run()?;
        cmd!(shell, "apt-get install --yes --quiet --no-install-recommends postgresql")
            .env("DEBIAN_FRONTEND", "noninteractive")
            .run()?;
    }
    Ok(())
}

fn advice(why: &str) -> String {
    format!(
        "this needs a PostgreSQL server, and {why}: set {VARIABLE} to the URL of a role that may create roles and databases"
    )
}
