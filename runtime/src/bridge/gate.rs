//! Requests of a gate, and the two halves of a guard.

use super::handles::{get, keep};
use super::request::{Answer, Request, ok, take};
use crate::json::{self, Dialect, Value};
use crate::{
    Amount, Attempt, Decision, Error, Facts, Ledger, Mandate, Mapping, Outcome, PublicView, Reason,
    ReservationId, VerifiedCall,
};
use mandat_core::ledger::{Begin, Cancel, Dispatch, Settle};
use serde::Serialize;
use serde_json::json;

pub fn mapping(request: &Request) -> Answer {
    take!(request; ; parameters: |names| json::list(names, Value::text));
    let mapping = request.saved_json(|mapping| Mapping::read(mapping.object()?))?;
    parameters.map_or(Ok(()), |parameters| mapping.check_parameters(&parameters))?;
    ok(&json!({"repeatable": mapping.is_repeatable(), "handle": keep(mapping)}))
}

pub fn facts(request: &Request) -> Answer {
    take!(request; mapping: get::<Mapping>; facts: looked_up);
    ok(&request.json(|args| mapping.facts(args, facts.transpose()?))?)
}

pub async fn authorize(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>);
    decide(request, &ledger, verified(request, &ledger)).await
}

pub async fn dispatch(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, reservation: Value::parsed);
    let dispatch = Dispatch {
        id: reservation,
        call: verified(request, &ledger),
        audience: ledger.shared_audience().clone(),
    };
    ok(&request.run(&ledger, &dispatch).await??)
}

pub async fn cancel(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, reservation: Value::parsed);
    ok(&request.run(&ledger, &Cancel { id: reservation, actor: ledger.actor() }).await?)
}

pub async fn settle(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, reservation: Value::parsed, outcome: Value::text; amount: Amount::from_argument);
    ok(&settled(request, &ledger, reservation, Outcome::new(outcome, amount)?).await?)
}

/// Derives the facts, signs, authorizes and dispatches. Whatever is wrong with the call is a denial.
pub async fn begin(request: &Request) -> Answer {
    take!(request;
        ledger: get::<Ledger>, action: Value::text, mapping: get::<Mapping>;
        mandate: get::<Mandate>, facts: looked_up, purpose: Value::text, idempotency_key: Value::text,
        approvals: |approvals| json::list(approvals, Value::name::<String>));
    let attempt =
        Attempt { purpose, idempotency_key, approvals: approvals.as_deref().unwrap_or_default() };
    let sign = |args: &Value| {
        Ok(facts.transpose().and_then(|facts| {
            ledger.sign_tool_call(mandate.as_deref(), action, &mapping, args, facts, attempt)
        }))
    };
    let call = request.json(sign).unwrap_or_else(|error| Err(error.under("args")));
    let begin = Begin(ledger.authorization(call));
    shown(&ledger.decided(request.run(&ledger, &begin).await, &begin.0.call))
}

/// Records the denial of a call that the host could not make.
pub async fn refuse(request: &Request) -> Answer {
    take!(request;
        ledger: get::<Ledger>;
        look_up_failed: Value::text, reason: fault_of_host, path: Value::text, message: Value::text);
    let unreadable = || {
        let error =
            Error::new(reason.unwrap_or(Reason::Malformed), message.unwrap_or("cannot be read"));
        error.under(path.unwrap_or("args"))
    };
    decide(request, &ledger, Err(look_up_failed.map_or_else(unreadable, Error::look_up_failed)))
        .await
}

fn fault_of_host(code: &Value) -> Result<Reason, Error> {
    let (code, faults) =
        (code.text()?, [Reason::Malformed, Reason::LimitExceeded, Reason::InternalError]);
    faults
        .into_iter()
        .find(|fault| fault.as_str() == code)
        .ok_or_else(|| Error::malformed("is not a fault that a host can find"))
}

/// Settles a guarded call by how its tool ended. The body, if any, is the final amount.
pub async fn finish(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, reservation: Value::parsed, mapping: get::<Mapping>, tool: Value::text);
    let outcome = match tool {
        "returned" => request
            .has_body()
            .then(|| request.json(Amount::from_argument))
            .transpose()
            .map(Outcome::Committed),
        "failed" => Ok(mapping.outcome_of_failure(false)),
        "did_nothing" => Ok(mapping.outcome_of_failure(true)),
        _ => return Err(Error::malformed("must be returned, failed or did_nothing").under("tool")),
    };
    // A cost that cannot be read is unknown, and never free.
    let reservation =
        settled(request, &ledger, reservation, *outcome.as_ref().unwrap_or(&Outcome::Held)).await?;
    outcome.map_err(|error| error.under("final_amount")).and_then(|_| ok(&reservation.state))
}

async fn settled(
    request: &Request,
    ledger: &Ledger,
    id: ReservationId,
    outcome: Outcome,
) -> Result<crate::Reservation, Error> {
    request.run(ledger, &Settle { id, outcome, actor: ledger.actor() }).await
}

async fn decide(request: &Request, ledger: &Ledger, call: Result<VerifiedCall, Error>) -> Answer {
    let authorize = ledger.authorization(call);
    shown(&ledger.decided(request.run(ledger, &authorize).await, &authorize.call))
}

fn verified(request: &Request, ledger: &Ledger) -> Result<VerifiedCall, Error> {
    request.json(|call| VerifiedCall::from_value(call, ledger.chains()))
}

/// Facts that cannot be read deny the call, so their fault is kept from failing the request.
fn looked_up(facts: &Value) -> Result<Result<Facts, Error>, Error> {
    Ok(Facts::read(facts, Dialect::Draft).map_err(|error| error.under("facts")))
}

fn shown(decision: &Decision) -> Answer {
    #[derive(Serialize)]
    struct BothViews<'a> {
        #[serde(flatten)]
        decision: &'a Decision,
        public: PublicView,
    }
    ok(&BothViews { decision, public: decision.public() })
}
