//! Bundles, their cases, and what they change.

use super::{count, lines, one_line, quorum, rows, stated, value};
use mandat::json::Value;
use mandat::{
    ActiveBundle, ActivePolicy, Bundle, CaseResult, CaseResults, OutcomeChange, PolicyDiff,
    PolicyOutcome,
};

pub fn contents(bundle: &Bundle) -> String {
    let part = |noun| {
        let members = bundle.source().object().ok().and_then(|all| all.get(&format!("{noun}s")));
        let number = match members {
            Some(Value::Array(list)) => list.len(),
            Some(Value::Object(named)) => named.iter().len(),
            _ => 0,
        };
        count(number as u64, noun)
    };
    format!("{}, {}, {} and {}", part("tool"), part("rule"), part("template"), part("case"))
}

pub fn case_results(CaseResults { cases, .. }: &CaseResults) -> String {
    if cases.is_empty() {
        return "The bundle has no cases, so nothing was tested.".into();
    }
    let case = |case: &CaseResult| match &case.failure {
        None => format!("ok      {}", value(&case.name)),
        Some(failure) => format!("FAILED  {}: {}", value(&case.name), one_line(failure)),
    };
    let failed = cases.iter().filter(|case| case.failure.is_some()).count();
    format!("{}\n{} passed, {failed} failed.", lines(cases, case, ""), cases.len() - failed)
}

pub fn policy_diff(diff: &PolicyDiff) -> String {
    let (cases, decisions) = (count(diff.cases, "case"), count(diff.decisions, "past decision"));
    let mut text = format!("Judged {cases} and {decisions} under {}.", diff.bundle);
    for group in diff.changes.iter().chain(&diff.unjudged) {
        text += &format!("\n{}", change(group));
    }
    if diff.changes.is_empty() && diff.unjudged.is_empty() {
        text += "\nNo outcome changes.";
    }
    text
}

fn change(change: &OutcomeChange) -> String {
    let rows = rows([
        ("because", change.doubt.map(Into::into)),
        ("today", Some(outcome(&change.before))),
        (if change.doubt.is_some() { "perhaps" } else { "then" }, Some(outcome(&change.after))),
        ("such as", stated(&change.examples)),
    ]);
    let verdict = if change.doubt.is_some() { "cannot be judged" } else { "changes" };
    format!("{} {verdict}, for {}{rows}", value(&change.action), count(change.count, "call"))
}

fn outcome(outcome: &PolicyOutcome) -> String {
    let by = stated(&outcome.rules).map(|rules| format!(" by {rules}"));
    let needs = outcome.approvals.iter().map(|need| format!("; needs {}", quorum(need)));
    let with = stated(&outcome.obligations).map(|obligations| format!("; with {obligations}"));
    by.into_iter()
        .chain(needs)
        .chain(with)
        .fold(outcome.effect.as_str().into(), |all, it| all + &it)
}

pub fn active_policy(policy: &ActivePolicy) -> String {
    let bundle = |reach: &str, ActiveBundle { digest, version, signer, activated_at, .. }| {
        format!(
            "{reach}: version {version}, {digest}\n  signed by {signer}, activated at {activated_at}"
        )
    };
    let base =
        bundle(if policy.classes.is_empty() { "all tools" } else { "other tools" }, policy.base);
    let classes = policy.classes.iter().map(|(risk, own)| bundle(&format!("{risk} tools"), *own));
    classes.chain([base]).collect::<Vec<_>>().join("\n")
}
