//! Decisions, calls and events as text for people. What users wrote is escaped, and stays on its line.

use mandat::{CallSummary, Decision, Effect, Event, EventKind, Issue, Reservation};
use serde::Serialize;
use serde_json::{Value, json};

pub fn lines<T>(items: &[T], line: impl Fn(&T) -> String, if_none: &str) -> String {
    if items.is_empty() {
        if_none.into()
    } else {
        items.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

/// A JSON value without its punctuation.
pub fn value(of: &impl Serialize) -> String {
    match json!(of) {
        Value::Null => "none".into(),
        Value::String(text) => text.escape_debug().to_string(),
        Value::Array(items) if items.is_empty() => "nothing".into(),
        Value::Array(items) => items.iter().map(value).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

pub fn issues(issues: &[Issue]) -> String {
    lines(issues, |issue| format!("  {}  {issue}", issue.reason), "")
}

pub fn decision(decision: &Decision) -> String {
    let head = format!("{}  {}", decision.effect.as_str(), decision.id);
    match (decision.reservation, decision.input_digest) {
        (Some(reservation), _) => format!(
            "{head}\n  reservation {reservation}, to be dispatched before {}",
            decision.expires_at
        ),
        (_, Some(digest)) if decision.effect == Effect::ApprovalRequired => {
            format!(
                "{head}\n{}\n  to approve it: mandat approve --key PEM {digest}",
                issues(&decision.issues)
            )
        }
        _ => format!("{head}\n{}", issues(&decision.issues)),
    }
}

pub fn call(call: &CallSummary) -> String {
    let mut rows =
        vec![("mandate".into(), json!(call.mandate)), ("sponsor".into(), json!(call.sponsor))];
    rows.extend([
        ("audience".into(), json!(call.audience)),
        ("purpose".into(), json!(call.purpose)),
    ]);
    rows.extend(json!(call.facts).as_object().cloned().unwrap_or_default());
    rows.push(("input_digest".into(), json!(call.input_digest)));
    let rows =
        lines(&rows, |(name, fact): &(String, Value)| format!("  {name:<13} {}", value(fact)), "");
    format!("{} by {}\n{rows}", value(&call.action), value(&call.subject))
}

pub fn reservation(reservation: &Reservation) -> String {
    let Reservation { id, state, call, committed, reserved_at, decision, .. } = reservation;
    let cost = format!(
        "{} {}",
        committed.unwrap_or(call.facts.cost()),
        call.facts.currency.as_ref().map_or(String::new(), value)
    );
    let overrun =
        reservation.overrun().map_or(String::new(), |more| format!(", an overrun of {more}"));
    let (action, subject) = (value(&call.action), value(&call.subject));
    format!(
        "{state}  {id}\n  {action} by {subject} for {}{overrun}, allowed at {reserved_at} in {decision}",
        cost.trim_end()
    )
}

pub fn event(event: &Event) -> String {
    let details = match &event.kind {
        EventKind::Decided { decision, call } => {
            let who = call.as_ref().map_or(String::new(), |call| {
                format!("  {} by {}", value(&call.action), value(&call.subject))
            });
            let outcome = decision
                .reservation
                .map_or_else(|| value(&decision.reason_codes), |id| id.to_string());
            format!("{}  {}{who}  {outcome}", decision.effect.as_str(), decision.id)
        }
        other => {
            let mut fields = json!(other).as_object().cloned().unwrap_or_default();
            let name = fields.remove("event").as_ref().map(value).unwrap_or_default();
            fields
                .iter()
                .fold(name, |line, (name, field)| format!("{line}  {name}={}", value(field)))
        }
    };
    format!("{}  {details}", event.at)
}
