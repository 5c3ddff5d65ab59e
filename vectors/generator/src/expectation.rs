//! Writes out what follows `=>`, adding what the manual says goes with each reason code.

use crate::call::Call;
use crate::json::{Fields, Json};
use crate::syntax::Clause;
use anyhow::{Context, Result, ensure};

const REASON_CODES: &str = include_str!("../../../docs/reason-codes.md");

/// The expected decision. `call` is `None` for text that is no call at all.
pub fn decision(expected: Clause, call: Option<&Call>) -> Result<Fields> {
    ensure!(!expected.words.is_empty(), "it expects nothing");
    let words: Vec<_> = expected.words.iter().filter(|word| *word != "allow").collect();
    let codes: Vec<_> = words.iter().filter_map(|word| word.split('@').next()).collect();
    let effect = match codes[..] {
        [] => "allow",
        ["APPROVAL_REQUIRED"] => "approval_required",
        _ => "deny",
    };
    let public = codes.iter().map(|code| public_code(code)).collect::<Result<Vec<_>>>()?;
    let public = match public[..] {
        [] => Json::text("allowed"),
        _ => Json::text(first_of(&public)?),
    };
    let issues = words.iter().filter_map(|word| word.split_once('@')).map(|(reason, path)| {
        let issue = Fields::default().with("reason", Json::text(reason));
        Json::Object(issue.with("path", Json::text(path)))
    });
    let issues: Vec<_> = issues.collect();
    let (chain, digest) = match call.filter(|_| !codes.iter().any(|code| is_before_trust(code))) {
        Some(call) => (call.ids.clone(), Json::text(&call.input_digest)),
        None => (Vec::new(), Json::literal("null")),
    };
    Ok(Fields::default()
        .with("effect", Json::text(effect))
        .with("reason_codes", list(&codes))
        .with("issues", if issues.is_empty() { Json::Absent } else { Json::List(issues) })
        .with("public_code", public)
        .with("evaluated_chain", Json::List(chain))
        .with("input_digest", digest)
        .with_all(expected.fields))
}

/// The expected answer to anything but `authorize`.
pub fn answer(verb: &str, expected: Clause) -> Fields {
    let codes: Vec<_> = expected.words.iter().map(String::as_str).collect();
    let (nothing, refusal) =
        (Fields::default(), Fields::default().with("reason_codes", list(&codes)));
    let stated = match codes[..] {
        [] => nothing,
        ["ran"] => nothing.with("ran", Json::literal(true)),
        ["ran", ..] => {
            nothing.with("ran", Json::literal(true)).with("reason_codes", list(&codes[1..]))
        }
        [state] if state.starts_with(char::is_lowercase) => {
            nothing.with("state", Json::text(state))
        }
        _ if verb == "guard" => nothing.with("ran", Json::literal(false)).with_all(refusal),
        _ => nothing.with("error", Json::Object(refusal)),
    };
    stated.with_all(expected.fields)
}

fn list(codes: &[&str]) -> Json {
    let mut codes = codes.to_vec();
    codes.dedup();
    Json::List(codes.into_iter().map(Json::text).collect())
}

fn public_code(code: &str) -> Result<&'static str> {
    let (_, rest) = REASON_CODES
        .split_once(&format!("| `{code}` | `"))
        .context(format!("the manual has no reason code {code}"))?;
    rest.split('`').next().context("the manual's table has changed")
}

/// Of several public codes, the one that the manual puts first.
fn first_of<'a>(codes: &[&'a str]) -> Result<&'a str> {
    let (_, order) =
        REASON_CODES.split_once("in this order:").context("the manual has no order")?;
    let first = codes.iter().min_by_key(|code| order.find(&format!("`{code}`")));
    first.copied().context("there is no code")
}

fn is_before_trust(code: &str) -> bool {
    let first_stages = REASON_CODES.split("| 3 trust |").next();
    first_stages.is_some_and(|table| table.contains(&format!("| `{code}` |")))
}
