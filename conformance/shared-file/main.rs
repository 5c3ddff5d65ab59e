//! Python, Node and the command work on one SQLite file at once, and keep to one budget.

use anyhow::{Context, Result, bail, ensure};
use mandat::{Amount, Draft, Facts, Intent, Key, Ledger, Mandate, json};
use mandat_conformance::Driver;
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Stdio};
use std::{collections::BTreeMap, thread, time::Duration};

const USAGE: &str = "usage, in the repository's root: mandat-shared-file PYTHON MANDAT-COMMAND";
const PATIENCE: Duration = Duration::from_secs(120);

/// Six spenders pay 10 a round, so in the seventeenth they race for the last four payments.
const BUDGET: u32 = 1000;
const ROUNDS: usize = 20;

fn main() -> Result<()> {
    let [python, program] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else { bail!(USAGE) };
    let folder = tempfile::tempdir()?;
    let file = |name: &str| folder.path().join(name).display().to_string();
    let (org, key, path) = (Key::generate(), Key::generate(), file("ledger.db"));
    key.save(file("holder.pem"))?;
    let ledger = Ledger::create(&path, [org.public()])?;
    let draft = Draft::new("agent:root").sponsor("team").ttl("1h").actions(["pay"]);
    let root = ledger.issue(&org, draft.currency("EUR").max_budget(BUDGET))?;
    let command = MandatCommand { program, ledger: &path };

    let mut spenders = Vec::new();
    for name in ["python", "node", "command"].repeat(2) {
        // Each is signed for the whole budget.
        let draft = Draft::new(name).max_budget(BUDGET).proof_key(key.public());
        let child = root.share(draft)?.with_key(key.clone())?;
        let start = |interpreter: &str, script: &str| {
            let line = [interpreter, script, &path, &child.chain(), &file("holder.pem")];
            Driver::start(name, &line.map(String::from), PATIENCE).map(Spender::Program)
        };
        spenders.push(match name {
            "python" => start(python, "conformance/shared-file/spender.py")?,
            "node" => start("node", "conformance/shared-file/spender.mjs")?,
            _ => Spender::Command(command, child),
        });
    }

    let one_proof = json!({"call": call(&root, "free", 0)?});
    let outcomes = race(&mut spenders, 1, |_| one_proof.clone())?;
    expect("one proof, sent by all", &outcomes, json!({"allowed": 1, "REPLAY": 5}))?;

    let outcomes = race(&mut spenders, ROUNDS, |order| json!({"order": order}))?;
    expect("payments of 10", &outcomes, json!({"allowed": 100, "BUDGET_EXCEEDED": 20}))?;
    let budget = &command.run(&["balance", &root.id().to_string()], "")?["budget"];
    let all = BUDGET.to_string();
    ensure!(budget["spent"] == all && budget["available"] == "0", "{budget}");

    command.run(&["revoke", &root.id().to_string()], "")?;
    let outcomes = race(&mut spenders, 1, |order| json!({"order": order}))?;
    expect("after a revocation", &outcomes, json!({"REVOKED": 6}))
}

enum Spender<'a> {
    Program(Driver),
    Command(MandatCommand<'a>, Mandate),
}

impl Spender<'_> {
    /// Decides the request's `call`, or pays for its `order`. The answer has `reason_codes`.
    fn ask(&mut self, request: &Value) -> Result<Value> {
        match (self, request["call"].as_str()) {
            (Spender::Program(driver), _) => driver.ask(request),
            (Spender::Command(command, _), Some(call)) => command.run(&["authorize"], call),
            (Spender::Command(command, mandate), None) => {
                let call = call(mandate, request["order"].as_str().context("no order")?, 10)?;
                let decision = command.run(&["authorize"], &call)?;
                if let Some(reservation) = decision["reservation"].as_str() {
                    command.run(&["dispatch", reservation], &call)?;
                    let settled = command.run(&["settle", reservation, "committed"], "")?;
                    ensure!(settled["state"] == "committed", "the command answered {settled}");
                }
                Ok(decision)
            }
        }
    }
}

#[derive(Clone, Copy)]
struct MandatCommand<'a> {
    program: &'a str,
    ledger: &'a str,
}

impl MandatCommand<'_> {
    fn run(&self, words: &[&str], input: &str) -> Result<Value> {
        let mut process = Command::new(self.program)
            .args(words)
            .args(["--json", "--ledger", self.ledger])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        process.stdin.take().context("no pipe")?.write_all(input.as_bytes())?;
        Ok(serde_json::from_slice(&process.wait_with_output()?.stdout)?)
    }
}

fn call(mandate: &Mandate, order: &str, euros: u32) -> Result<String> {
    let args = json::Value::of(&json!({"order": order, "euros": euros}))?;
    let facts = Facts::new().amount(Amount::from(euros), "EUR");
    Ok(json::to_text(&mandate.call(Intent::new("pay", &args), facts)?)?)
}

/// In each round, asks every spender at once. Returns how often each outcome came.
fn race(
    spenders: &mut [Spender],
    rounds: usize,
    request: impl Fn(String) -> Value,
) -> Result<Value> {
    let mut outcomes = BTreeMap::<String, usize>::new();
    for round in 0..rounds {
        let answers: Vec<_> = thread::scope(|scope| {
            let asking: Vec<_> = (spenders.iter_mut().enumerate())
                .map(|(number, spender)| (spender, request(format!("{round}-{number}"))))
                .map(|(spender, request)| scope.spawn(move || spender.ask(&request)))
                .collect();
            asking.into_iter().map(|one| one.join()).collect()
        });
        for answer in answers {
            let answer = answer.ok().context("a spender panicked")??;
            let codes: Vec<String> = serde_json::from_value(answer["reason_codes"].clone())?;
            let outcome = if codes.is_empty() { "allowed".into() } else { codes.join(" ") };
            *outcomes.entry(outcome).or_default() += 1;
        }
    }
    Ok(json!(outcomes))
}

fn expect(what: &str, outcomes: &Value, expected: Value) -> Result<()> {
    ensure!(*outcomes == expected, "one file, {what}: got {outcomes}, expected {expected}");
    println!("one file, {what}: {outcomes}");
    Ok(())
}
