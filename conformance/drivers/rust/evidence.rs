//! The log, its checkpoints and receipts.

use crate::request::Request;
use mandat::json::Value;
use mandat::{Audit, Checkpoint, Error, Ledger, Receipt, Rollout, SINK};
use serde_json::{Value as Json, json};

const PAGE: u64 = 1000;

pub fn export(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    let after = match request.0["after"].as_u64() {
        Some(after) => after,
        None => ledger.sink(request.optional("sink").unwrap_or(SINK))?.cursor,
    };
    let entries = ledger.export(after, request.0["limit"].as_u64().unwrap_or(PAGE) as usize)?;
    let lines: Json = entries.iter().map(ToString::to_string).collect();
    Ok(json!({"lines": lines, "cursor": entries.last().map_or(after, |last| last.head.sequence)}))
}

pub fn acknowledge(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    Ok(json!(ledger.acknowledge(request.text("sink")?, request.number("through")?)?))
}

pub fn checkpoint(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    let checkpoint = ledger.checkpoint(&request.key("key")?)?;
    Ok(json!({"checkpoint": checkpoint.text, "sequence": checkpoint.sequence}))
}

pub fn verify(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    let (kept, signers) = (request.optional("checkpoint"), request.list("signers")?);
    let report = if request.0["lines"].is_array() {
        let mut audit = Audit::new(signers, kept.map(Checkpoint::verify).transpose()?, false);
        request.texts("lines").iter().try_for_each(|line| audit.see_line(line))?;
        audit.finish()?
    } else {
        ledger.verify_log(kept, &signers)?
    };
    Ok(
        json!({"first": report.first, "last": report.last, "signed_through": report.signed_through, "pruned": report.pruned}),
    )
}

pub fn receipt(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    Ok(json!({"receipt": ledger.receipt(request.parsed("decision")?, &request.key("key")?)?}))
}

pub fn verify_receipt(_: &Ledger, request: &Request) -> Result<Json, Error> {
    let receipt = Receipt::verify(request.text("receipt")?, &request.list("signers")?)?;
    if let Some(args) = request.optional("args") {
        receipt.check_args(&Value::parse(args.as_bytes())?)?;
    }
    let Receipt { ledger, at, decision, call, .. } = receipt;
    let action = call.map(|call| call.action);
    Ok(
        json!({"ledger": ledger, "at": at, "decision": decision.id, "effect": decision.effect, "action": action}),
    )
}

pub fn suggest(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    let suggestion = ledger.suggest(request.text("subject")?, Rollout::default().last)?;
    Ok(json!({"draft": suggestion.draft, "calls": suggestion.calls}))
}
