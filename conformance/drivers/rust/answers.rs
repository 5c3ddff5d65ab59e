//! What several requests answer with.

use mandat::{ApprovalRequest, Balance, Decision, Reservation};
use serde_json::{Value as Json, json};

pub fn decision(decision: &Decision) -> Json {
    let issues = decision.issues.iter();
    let issues: Json = issues
        .map(|issue| json!({"reason": issue.reason, "code": issue.code, "path": issue.path}))
        .collect();
    let public = decision.public();
    json!({
        "id": decision.id, "effect": decision.effect, "reason_codes": decision.reason_codes,
        "issues": issues, "evaluated_chain": decision.evaluated_chain,
        "input_digest": decision.input_digest, "policy_digest": decision.policy_digest,
        "obligations": decision.obligations, "expires_at": decision.expires_at,
        "reservation": decision.reservation, "principal": decision.principal,
        "principal_blocked": decision.principal_blocked, "agent": decision.agent,
        "agents_above": decision.agents_above, "risk": decision.risk,
        "state_version": decision.state_version, "retry_at": decision.retry_at,
        "observed": decision.observed, "public_code": public.code, "public_retry_at": public.retry_at,
    })
}

pub fn balance(balance: &Balance) -> Json {
    let mut written = json!(balance);
    let [budget, uses] = ["budget", "uses"].map(|name| {
        let mut meter = written[name].take();
        meter.as_object_mut().map(|fields| fields.remove("allocated"));
        meter
    });
    let quotas = balance.quotas.iter();
    let quotas: Json = quotas
        .map(|it| json!({"meter": it.quota.meter, "limit": it.quota.limit, "available": it.available}))
        .collect();
    json!({"mandate": balance.mandate, "status": balance.status, "budget": budget, "uses": uses, "quotas": quotas})
}

pub fn state(reservation: Reservation) -> Json {
    json!({"state": reservation.state})
}

pub fn approval_request(request: &ApprovalRequest) -> Json {
    let args = request.args_json.as_ref().and_then(|text| text.parse::<Json>().ok());
    json!({
        "input_digest": request.input_digest, "status": request.status, "action": request.call.action,
        "args": args, "approved_by": request.approved_by, "expires_at": request.expires_at,
        "note": request.note,
    })
}
