//! The conformance driver for the `mandat` crate.

use mandat::json::{Dialect, Value};
use mandat::testing::{self, TestClock};
use mandat::{
    Amount, Attempt, Balance, Call, Decision, Draft, Error, Facts, GuardError, Intent, Key, Ledger,
    Mandate, Mapping, Outcome, Reservation, Target, Time, Ttl,
};
use serde_json::{Value as Json, json};
use std::io::{BufRead, Write};
use std::str::FromStr;

fn main() -> anyhow::Result<()> {
    let clock = TestClock::new(Time(0));
    let mut ledger = testing::ledger("test-idle", [], &clock, 0)?;
    for line in std::io::stdin().lock().lines() {
        let answer = answer(&Request(serde_json::from_str(&line?)?), &mut ledger, &clock)
            .unwrap_or_else(|error| json!({"error": {"reason_codes": error.reason_codes()}}));
        writeln!(std::io::stdout(), "{answer}")?;
    }
    Ok(())
}

fn answer(request: &Request, ledger: &mut Ledger, clock: &TestClock) -> Result<Json, Error> {
    let gate = request.optional("audience").map_or(ledger.clone(), |own| ledger.with_audience(own));
    let done = json!({});
    Ok(match request.text("do")? {
        "ledger" => {
            clock.set(Time(request.number("now")?));
            let (roots, seed) = (request.list("roots")?, request.number("seed")?);
            *ledger = testing::ledger(request.text("id")?, roots, clock, seed)?;
            done
        }
        "time" => {
            clock.set(Time(request.number("now")?));
            done
        }
        "authorize" if request.0["native"] == true => {
            decision(&native(&gate, request.text("call")?))
        }
        "authorize" => decision(&gate.authorize_json(request.text("call")?)),
        "explain" => decision(&ledger.explain(request.parsed("decision")?)?.decision),
        "dispatch" => {
            state(gate.dispatch_json(request.parsed("reservation")?, request.text("call")?)?)
        }
        "cancel" => state(gate.cancel(request.parsed("reservation")?)?),
        "settle" => {
            let outcome = Outcome::new(request.text("outcome")?, request.amount("amount")?)?;
            state(gate.settle(request.parsed("reservation")?, outcome)?)
        }
        "reservation" => state(ledger.reservation(request.parsed("reservation")?)?),
        "allocate" => balance(&ledger.allocate(request.text("chain")?)?),
        "balance" => balance(&ledger.balance(request.parsed("mandate")?)?),
        "revoke" => ledger.revoke(request.parsed::<Target>("target")?).map(|_| done)?,
        "suspend" => ledger.suspend(request.parsed::<Target>("target")?).map(|_| done)?,
        "resume" => ledger.resume(request.parsed::<Target>("target")?).map(|_| done)?,
        "add_root" => ledger.add_root(request.parsed("key")?).map(|()| done)?,
        "remove_root" => ledger.remove_root(request.parsed("key")?).map(|()| done)?,
        "register_agent" => ledger
            .register_agent(
                request.text("subject")?,
                request.list("keys")?,
                request.optional("version"),
            )
            .map(|()| done)?,
        "issue" => json!({"chain": ledger.issue(&request.key("key")?, request.draft()?)?.chain()}),
        "delegate" => {
            let sign = if request.0["share"] == true { Mandate::share } else { Mandate::delegate };
            json!({"chain": sign(&request.mandate(ledger)?, request.draft()?)?.chain()})
        }
        "prove" => {
            let intent = Intent {
                action: request.text("action")?,
                args: &Value::parse(request.text("args")?.as_bytes())?,
                audience: request.optional("audience"),
                purpose: request.optional("purpose"),
                idempotency_key: request.optional("idempotency_key"),
            };
            json!({"proof": request.mandate(ledger)?.prove(intent)?})
        }
        "approve" => {
            let (key, ttl) = (request.key("key")?, Ttl::read(&Value::of(&request.0["ttl"])?)?);
            json!({"approval": ledger.sign_approval(&key, request.parsed("input_digest")?, ttl)?})
        }
        "guard" => guard(request, ledger)?,
        other => return Err(Error::malformed(format!("the protocol has no {other}"))),
    })
}

/// As a typed [`Call`]. What that type cannot hold, a Rust program can only send as text.
fn native(gate: &Ledger, text: &str) -> Decision {
    let typed = || {
        let whole = Value::parse(text.as_bytes()).ok()?;
        let mut fields = whole.object().ok()?.clone();
        let mut name = |field| fields.remove(field)?.name::<String>().ok();
        let (chain, proof, action) = (name("chain")?, name("proof")?, name("action")?);
        let facts = fields.remove("facts").map(|facts| Facts::read(&facts, Dialect::Wire));
        let facts = facts.transpose().ok()?.unwrap_or_default();
        let mut call = Call::new(chain, proof, action, fields.remove("args")?, facts);
        if let Some(approvals) = fields.remove("approvals") {
            call.approvals = mandat::json::list(&approvals, Value::name).ok()?;
        }
        if let Some(repeatable) = fields.remove("repeatable") {
            call.repeatable = repeatable.flag().ok()?;
        }
        (fields.iter().len() == 0).then(|| gate.authorize(&call))
    };
    typed().unwrap_or_else(|| gate.authorize_json(text))
}

fn guard(request: &Request, ledger: &Ledger) -> Result<Json, Error> {
    let (action, args) = (request.text("action")?, &request.0["args"]);
    let mapping = Mapping::parse(request.0["mapping"].to_string())?;
    let refused =
        |denied: mandat::Denied| json!({"ran": false, "reason_codes": denied.reason_codes});
    let approvals = request.0["approvals"].as_array().into_iter().flatten();
    let approvals: Vec<_> = approvals.filter_map(Json::as_str).map(String::from).collect();
    let idempotency_key = request.optional("idempotency_key");
    let attempt = Attempt { purpose: None, idempotency_key, approvals: &approvals };
    let returns = request.text("tool")? == "returns";
    let did_nothing = request.text("tool")? == "does_nothing";
    let mut guard = ledger
        .guard(action, move |_: Json, run| if returns { Ok(run) } else { Err(run) })
        .mapping(mapping)
        .release_on(move |_| did_nothing);
    if let Some(facts) = request.0.get("look_up").cloned() {
        // The text "fails" is no object of facts, so this look-up fails for it.
        guard = guard.facts(move |_| Facts::read(&Value::of(&facts)?, Dialect::Draft));
    }
    if let Some(amount) = request.amount("final_amount")? {
        guard = guard.final_amount(move |_| amount);
    }
    let mandate = request.optional("chain").map(|_| request.mandate(ledger)).transpose()?;
    match guard.call_with(mandate.as_ref(), args.clone(), attempt) {
        Ok(run) | Err(GuardError::Tool(run)) => {
            Ok(json!({"ran": true, "reservation": run.reservation}))
        }
        Err(GuardError::Denied(denied)) => Ok(refused(denied)),
        Err(GuardError::Unsettled { error, .. } | GuardError::Obligation { error, .. }) => {
            Err(error)
        }
    }
}

fn decision(decision: &Decision) -> Json {
    let issues = decision.issues.iter();
    let issues: Vec<_> = issues
        .map(|issue| json!({"reason": issue.reason, "code": issue.code, "path": issue.path}))
        .collect();
    json!({
        "id": decision.id, "effect": decision.effect, "reason_codes": decision.reason_codes,
        "issues": issues, "evaluated_chain": decision.evaluated_chain,
        "input_digest": decision.input_digest, "expires_at": decision.expires_at,
        "reservation": decision.reservation, "public_code": decision.public().code,
    })
}

fn balance(balance: &Balance) -> Json {
    let mut written = json!(balance);
    let mut meter = |name: &str| {
        let mut meter = written[name].take();
        meter.as_object_mut().map(|fields| fields.remove("allocated"));
        meter
    };
    json!({"mandate": balance.mandate, "status": balance.status, "budget": meter("budget"), "uses": meter("uses")})
}

fn state(reservation: Reservation) -> Json {
    json!({"state": reservation.state})
}

struct Request(Json);

impl Request {
    fn optional(&self, name: &str) -> Option<&str> {
        self.0[name].as_str()
    }

    fn text(&self, name: &str) -> Result<&str, Error> {
        self.optional(name).ok_or_else(|| Error::malformed("must be text").under(name))
    }

    fn number(&self, name: &str) -> Result<u64, Error> {
        Value::of(&self.0[name])?.count()
    }

    fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> Result<T, Error> {
        self.text(name)?.parse()
    }

    fn list<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Vec<T>, Error> {
        mandat::json::list(&Value::of(&self.0[name])?, Value::parsed)
    }

    fn amount(&self, name: &str) -> Result<Option<Amount>, Error> {
        self.optional(name).map(str::parse).transpose()
    }

    fn key(&self, name: &str) -> Result<Key, Error> {
        Key::from_pem(self.text(name)?)
    }

    fn draft(&self) -> Result<Draft, Error> {
        Ok(Draft::parse(self.text("draft")?)?.proof_key(self.key("holder")?.public()))
    }

    fn mandate(&self, ledger: &Ledger) -> Result<Mandate, Error> {
        ledger.hold(self.text("chain")?, self.key("key")?)
    }
}
