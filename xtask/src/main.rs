//! `cargo xtask`: the one way to build, test and benchmark all of Mandat.

mod conformance;
mod go;
mod node;
mod postgres;
mod proxy;
mod python;
mod rust;
mod shipping;
mod wasm;

use anyhow::{Result, bail};
use std::path::Path;
use xshell::Shell;

const USAGE: &str = "usage: cargo xtask TASK [LANGUAGE]
  test            the linters, every test, and the conformance matrix
  conformance     the vectors and random scenarios, in every language
  dist            put the wheel and the npm tarball in dist/, and refresh the Go module's wasm
  bench           time Mandat beside its peers
  bench ledgers   time durable ledgers; or only the parts named: sqlite, postgres, growth
A LANGUAGE is rust, python, node or go, or proxy for the MCP proxy with the official clients.
Without one, the task is done for all of them.
After `bench rust` or `conformance`, further words pick rows or drivers by name.
All but `dist` start a PostgreSQL server, unless MANDAT_TEST_POSTGRES has the URL of one.";

type Step = fn(&Shell) -> Result<()>;

/// What can be done for one language. Each step builds whatever it needs.
struct Language {
    name: &'static str,
    test: Step,
    dist: Step,
    bench: Step,
}

const LANGUAGES: [Language; 5] = [
    Language {
        name: "rust",
        test: rust::test,
        dist: |_| Ok(()),
        bench: |shell| rust::bench(shell, &[]),
    },
    Language { name: "node", test: node::test, dist: node::dist, bench: node::bench },
    // After Node, whose clients call its servers.
    Language { name: "python", test: python::test, dist: python::dist, bench: python::bench },
    Language { name: "go", test: go::test, dist: go::dist, bench: go::bench },
    Language { name: "proxy", test: proxy::test, dist: |_| Ok(()), bench: proxy::bench },
];

fn main() -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new(".")));
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let each = |only: &[&str], step: fn(&Language) -> Step| {
        let chosen: Vec<_> = LANGUAGES
            .iter()
            .filter(|language| only.is_empty() || only == [language.name])
            .collect();
        if chosen.is_empty() {
            bail!(USAGE);
        }
        chosen.into_iter().try_for_each(|language| step(language)(&shell))
    };
    let task = || match arguments[..] {
        ["test"] => {
            each(&[], |language| language.test).and_then(|()| conformance::run(&shell, &[]))
        }
        ["test", ref only @ ..] => each(only, |language| language.test),
        ["conformance", ref drivers @ ..] => conformance::run(&shell, drivers),
        ["dist", ref only @ ..] => each(only, |language| language.dist),
        ["bench", "rust", ref filter @ ..] => rust::bench(&shell, filter),
        ["bench", "ledgers", ref parts @ ..] => rust::bench_ledgers(&shell, parts),
        ["bench", ref only @ ..] => each(only, |language| language.bench),
        _ => bail!(USAGE),
    };
    match arguments[..] {
        ["test" | "conformance" | "bench", ..] => postgres::serve(&shell, task),
        _ => task(),
    }
}
