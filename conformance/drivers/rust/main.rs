//! The conformance driver for the `mandat` crate.

mod answers;
mod calls;
mod evidence;
mod guard;
mod mandates;
mod operator;
mod policy;
mod request;

use mandat::testing::{self, TestClock};
use mandat::{Error, Ledger, Time};
use request::Request;
use serde_json::{Value as Json, json};
use std::io::{BufRead, Write};
use std::{panic, sync::Barrier, thread};

fn main() -> anyhow::Result<()> {
    let clock = TestClock::new(Time(0));
    let ledger = testing::ledger("test-idle", [], &clock, 0)?;
    let mut driver = Driver { clock, ledger, edge: None };
    for line in std::io::stdin().lock().lines() {
        let answer = driver.answer(&Request(serde_json::from_str(&line?)?)).unwrap_or_else(refusal);
        writeln!(std::io::stdout(), "{answer}")?;
    }
    Ok(())
}

struct Driver {
    clock: TestClock,
    ledger: Ledger,
    edge: Option<Ledger>,
}

impl Driver {
    fn answer(&mut self, request: &Request) -> Result<Json, Error> {
        match request.text("do")? {
            "ledger" => {
                self.clock.set(Time(request.number("now")?));
                let (roots, seed) = (request.list("roots")?, request.number("seed")?);
                let id = request.text("id")?;
                self.ledger = match request.optional("place") {
                    Some(place) => testing::create(place, id, roots, &self.clock, seed)?,
                    None => testing::ledger(id, roots, &self.clock, seed)?,
                };
            }
            "open" => {
                self.clock.set(Time(request.number("now")?));
                self.ledger = Ledger::open(request.text("place")?)?.with_clock(self.clock.clone());
            }
            "at_once" => return Ok(self.at_once(request.0["requests"].as_array())),
            "time" => self.clock.set(Time(request.number("now")?)),
            "from_snapshot" => {
                let gate =
                    Ledger::from_snapshot(request.text("snapshot")?, request.list("signers")?)?;
                self.edge = Some(gate.with_clock(self.clock.clone()));
            }
            verb => return ask(&self.handle(request)?, verb, request),
        }
        Ok(json!({}))
    }

    fn at_once(&self, requests: Option<&Vec<Json>>) -> Json {
        let start = Barrier::new(requests.map_or(0, Vec::len));
        let answer = |request: Request| {
            start.wait();
            ask(&self.handle(&request)?, request.text("do")?, &request)
        };
        thread::scope(|scope| {
            let requests = requests.into_iter().flatten().cloned().map(Request);
            let running: Vec<_> = requests.map(|one| scope.spawn(|| answer(one))).collect();
            let ended = running.into_iter().map(|one| one.join());
            let answers = ended.map(|one| one.unwrap_or_else(|why| panic::resume_unwind(why)));
            json!({"answers": answers.map(|one| one.unwrap_or_else(refusal)).collect::<Json>()})
        })
    }

    fn handle(&self, request: &Request) -> Result<Ledger, Error> {
        let ledger =
            if request.0["edge"] == true { self.edge.as_ref() } else { Some(&self.ledger) };
        let mut ledger = ledger.ok_or_else(|| Error::malformed("there is no gate yet"))?.clone();
        if let Some(audience) = request.optional("audience") {
            ledger = ledger.with_audience(audience);
        }
        if let Some(subject) = request.optional("observing") {
            ledger = ledger.observing(subject);
        }
        Ok(ledger)
    }
}

fn refusal(error: Error) -> Json {
    json!({"error": {"reason_codes": error.reason_codes()}})
}

fn ask(ledger: &Ledger, verb: &str, request: &Request) -> Result<Json, Error> {
    let answer = match verb {
        "issue" => mandates::issue,
        "delegate" => mandates::delegate,
        "renew" => mandates::renew,
        "prove" => mandates::prove,
        "allocate" => mandates::allocate,
        "balance" => mandates::balance,
        "authorize" => calls::authorize,
        "explain" => calls::explain,
        "dispatch" => calls::dispatch,
        "cancel" => calls::cancel,
        "settle" => calls::settle,
        "reservation" => calls::reservation,
        "guard" => guard::call,
        "rotate_root" => operator::rotate_root,
        "sign_approval" => operator::sign_approval,
        "approval_requests" => operator::approval_requests,
        "snapshot" => operator::snapshot,
        "test_bundle" => policy::test,
        "sign_bundle" => policy::sign,
        "diff_policy" => policy::diff,
        "activate_policy" => policy::activate,
        "roll_back_policy" => policy::roll_back,
        "export" => evidence::export,
        "acknowledge" => evidence::acknowledge,
        "checkpoint" => evidence::checkpoint,
        "verify" => evidence::verify,
        "receipt" => evidence::receipt,
        "verify_receipt" => evidence::verify_receipt,
        "suggest" => evidence::suggest,
        _ => return operator::change(ledger, verb, request).map(|()| json!({})),
    };
    answer(ledger, request)
}
