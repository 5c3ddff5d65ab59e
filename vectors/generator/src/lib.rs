//! Turns the cases in `vectors/source` into the published files.
//!
//! It signs and hashes, and decides nothing: every verdict is written in the source. It shares no
//! code with Mandat, so that the two cannot agree on a mistake.

mod call;
mod case;
mod expectation;
mod json;
mod log;
mod names;
mod shorthand;
mod signing;
mod syntax;

use anyhow::{Context, Result, bail};
use case::Case;
use json::Json;
use names::Names;
use std::fs;
use std::path::{Path, PathBuf};
use syntax::Statement;

/// Every published file, with the text that it should have.
pub fn published() -> Result<Vec<(PathBuf, String)>> {
    let vectors = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut files = vec![(vectors.join("keys.json"), keys())];
    for entry in fs::read_dir(vectors.join("source"))? {
        let source = entry?.path();
        let name = source.file_stem().context("a source file has no name")?.to_string_lossy();
        let text = group(&name, &fs::read_to_string(&source)?).context(format!("in {name}"))?;
        files.push((vectors.join(format!("suite/{name}.json")), text));
    }
    Ok(files)
}

fn keys() -> String {
    let keys = signing::KEYS.map(|name| {
        let (public, pem) = (Json::text(signing::public(name)), Json::text(signing::pem(name)));
        format!("\"{name}\": {{\"public\": {public:#}, \"pem\": {pem:#}}}")
    });
    format!("{{\n  {}\n}}\n", keys.join(",\n  "))
}

fn group(name: &str, source: &str) -> Result<String> {
    let about: Vec<_> = source.lines().map_while(|line| line.strip_prefix("# ")).collect();
    let (mut names, mut setup) = (Names::default(), Vec::new());
    let mut cases: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut in_setup = false;
    let lines = source.lines().map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    for text in lines.flat_map(|line| line.split(" | ")) {
        if text == "setup" {
            (in_setup, setup) = (true, Vec::new());
        } else if let Some(title) = text.strip_prefix("case ") {
            in_setup = false;
            cases.push((title.trim(), setup.clone()));
        } else if in_setup {
            setup.push(text);
        } else if let Some((_, statements)) = cases.last_mut() {
            statements.push(text);
        } else {
            bail!("`{text}` is outside any case");
        }
    }
    let mut written = Vec::new();
    for (title, statements) in cases {
        let mut case = Case::new(&mut names);
        for text in statements {
            Statement::parse(text)
                .and_then(|statement| case.add(statement))
                .context(format!("case {title}: `{text}`"))?;
        }
        let steps: Vec<_> = case.steps.iter().map(|step| format!("{step:#}")).collect();
        let (title, steps) = (Json::text(title), steps.join(",\n      "));
        written.push(format!("{{\"name\": {title}, \"steps\": [\n      {steps}\n    ]}}"));
    }
    let given: Vec<_> =
        names.given.iter().map(|(name, entry)| format!("\n    \"{name}\": {entry:#}")).collect();
    Ok(format!(
        "{{\n  \"group\": \"{name}\",\n  \"about\": {},\n  \"cases\": [\n    {}\n  ],\n  \"given\": {{{}\n  }}\n}}\n",
        Json::text(about.join(" ")),
        written.join(",\n    "),
        given.join(",")
    ))
}
