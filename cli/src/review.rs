//! The commands that read a mandate and need no ledger: inspect, diff, lint.

use crate::report::{REFUSED, Report};
use crate::{input, words};
use mandat::{Clock, Draft, Error, Origin, SystemClock, VerifiedLink};
use serde_json::json;
use std::{path::Path, sync::Arc};

pub fn inspect(path: &Path) -> Result<Report, Error> {
    let chain = input::chain(path)?;
    let widened = chain.check_narrowing().err();
    let mut json = json!(chain);
    json["reason_codes"] = json!(widened.as_ref().map(Error::reason_codes).unwrap_or_default());
    json["issues"] = json!(widened.as_ref().map(Error::issues).unwrap_or_default());

    let mut text = words::lines(chain.links(), link, "") + "\n";
    text += match widened {
        None => {
            "Every signature is valid, and every link narrows. Trust, revocation and balances are for the ledger to say."
        }
        Some(_) => "A link is wider than its parent, so every call on this chain is refused.",
    };
    Ok(Report::new(&json, text)?.status(if widened.is_some() { REFUSED } else { 0 }))
}

fn link(link: &Arc<VerifiedLink>) -> String {
    let (stated, has) = (link.link(), link.authority());
    let (terms, constraints) = (&stated.terms, &stated.terms.constraints);
    let mut text = format!("{}  {}\n", stated.subject.escape_debug(), link.id());
    let omitted =
        if matches!(stated.origin, Origin::Root { .. }) { "  (default)" } else { "  (inherited)" };
    let mut row = |name: &str, value: String, is_stated: bool| {
        text += &format!("  {name:<21} {value}{}\n", if is_stated { "" } else { omitted });
    };
    if let Origin::Root { sponsor, ledger } = &stated.origin {
        row("sponsor", words::value(sponsor), true);
        row("ledger", words::value(ledger), true);
        row("signed by", link.signer().to_string(), true);
    }
    row("proof_key", stated.proof_key.to_string(), true);
    row("not_before", has.not_before.to_string(), terms.not_before.is_some());
    let passed = if has.expires_at <= SystemClock.now() { ", which has passed" } else { "" };
    row("expires_at", format!("{}{passed}", has.expires_at), terms.expires_at.is_some());
    row("actions", words::value(&has.actions), terms.actions.is_some());
    if !has.withheld_actions.as_slice().is_empty() {
        row("  but never", words::value(&has.withheld_actions), false);
    }
    if let Some(marked) = &has.delegate_only {
        row(
            "delegate_only",
            format!("{} to {}", words::value(&marked.actions), words::value(&marked.to)),
            true,
        );
    }
    row("resources", words::value(&has.resources), terms.resources.is_some());
    row("counterparties", words::value(&has.counterparties), terms.counterparties.is_some());
    row("purposes", words::value(&has.purposes), terms.purposes.is_some());
    row("audiences", words::value(&has.audiences), terms.audiences.is_some());
    row("destinations", words::value(&has.destinations), constraints.destinations.is_some());
    row("currency", words::value(&has.currency), constraints.currency.is_some());
    row("max_budget", has.max_budget.to_string(), constraints.max_budget.is_some());
    row("max_unit_price", has.max_unit_price.to_string(), constraints.max_unit_price.is_some());
    row("max_uses", has.max_uses.to_string(), constraints.max_uses.is_some());
    row(
        "max_delegation_depth",
        has.max_delegation_depth.to_string(),
        constraints.max_delegation_depth.is_some(),
    );
    for rule in &has.approval {
        let above = rule.above.map_or(String::new(), |above| format!(" above {above}"));
        let who = format!("{} of {}", rule.quorum.required, words::value(&rule.quorum.approvers));
        row(
            "approval",
            format!("{}{above}: {who}", words::value(&rule.actions)),
            constraints.approval.contains(rule),
        );
    }
    if let Some(note) = &stated.note {
        row("note", words::value(note), true);
    }
    if !link.widenings().is_empty() {
        text += &format!("{}\n", words::issues(link.widenings()));
    }
    text
}

pub fn diff(before: &Path, after: &Path) -> Result<Report, Error> {
    let (before, after) = (input::chain(before)?, input::chain(after)?);
    // What a widened link states is not what it can do, so there is nothing true to compare.
    before.check_narrowing().and(after.check_narrowing())?;
    let differences = mandat::diff(before.leaf().authority(), after.leaf().authority());
    let line = |difference: &mandat::Difference| {
        let [before, after] =
            [&difference.before, &difference.after].map(|value| match value.as_u64() {
                Some(seconds) if matches!(difference.path, "not_before" | "expires_at") => {
                    mandat::Time(seconds).to_string()
                }
                _ => words::value(value),
            });
        format!(
            "{:<9} {}: {before}  ->  {after}",
            words::value(&difference.change),
            difference.path
        )
    };
    let text = words::lines(&differences, line, "The two have the same effective authority.");
    Report::new(&json!({"differences": differences}), text)
}

pub fn lint(path: &Path) -> Result<Report, Error> {
    let written = Draft::parse(input::bytes(path)?)?;
    let (draft, doubts) = (written.normalise()?, written.doubts(SystemClock.now()));
    let pretty = serde_json::to_string_pretty(&draft)
        .map_err(|error| Error::malformed(error.to_string()))?;
    Ok(Report::new(&draft, pretty)?.remark(words::lines(
        &doubts,
        |doubt| format!("Is this meant? {doubt}"),
        "The draft is sound.",
    )))
}
