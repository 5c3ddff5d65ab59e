//! The commands of whoever runs the ledger: trust, revocation, balances and the record.

use crate::arguments::{AgentCommand, LedgerPath, RootCommand, TargetOptions};
use crate::report::Report;
use crate::{input, words};
use mandat::{Error, Ledger};
use serde_json::json;

pub fn init(ledger: &LedgerPath, roots: &[String]) -> Result<Report, Error> {
    let ledger = Ledger::create(
        &ledger.path,
        input::public_keys(roots).map_err(|error| error.under("--root"))?,
    )?;
    Report::new(&json!({"ledger": ledger.id()}), ledger.id())
}

pub fn root(command: RootCommand) -> Result<Report, Error> {
    let (RootCommand::Add { ledger, .. }
    | RootCommand::Remove { ledger, .. }
    | RootCommand::List { ledger }) = &command;
    let ledger = ledger.open()?;
    match &command {
        RootCommand::Add { key, .. } => ledger.add_root(input::public_key(key)?)?,
        RootCommand::Remove { key, .. } => ledger.remove_root(input::public_key(key)?)?,
        RootCommand::List { .. } => {}
    }
    let roots = ledger.roots()?;
    let text = words::lines(&roots, ToString::to_string, "No key is trusted.");
    Report::new(&json!({"ledger": ledger.id(), "roots": roots}), text)
}

pub fn agent(
    AgentCommand::Register { ledger, subject, keys }: AgentCommand,
) -> Result<Report, Error> {
    let keys = input::public_keys(&keys)?;
    ledger.open()?.register_agent(&subject, keys.clone(), None)?;
    let text = format!(
        "{} may now be used only by:\n{}",
        subject.escape_debug(),
        words::lines(&keys, ToString::to_string, "")
    );
    Report::new(&json!({"subject": subject, "keys": keys}), text)
}

pub fn revoke(options: &TargetOptions) -> Result<Report, Error> {
    let revocation = options.ledger.open()?.revoke(input::target(&options.target)?)?;
    Report::new(
        &revocation,
        format!(
            "{} is revoked since {}, with all under it.",
            revocation.target, revocation.revoked_at
        ),
    )
}

pub fn suspend(options: &TargetOptions, suspended: bool) -> Result<Report, Error> {
    let (ledger, target) = (options.ledger.open()?, input::target(&options.target)?);
    let since =
        if suspended { ledger.suspend(target)? } else { ledger.resume(target)? }.suspended_at;
    let state = since.map_or("is not suspended".into(), |since| {
        format!("is suspended since {since}, with all under it")
    });
    Report::new(&json!({"target": target, "suspended_at": since}), format!("{target} {state}."))
}

pub fn balance(ledger: &Ledger, mandate: &str) -> Result<Report, Error> {
    let balance = ledger.balance(input::mandate_id(mandate)?)?;
    Report::new(&balance, &balance)
}

pub fn tree(ledger: &Ledger, top: Option<&str>) -> Result<Report, Error> {
    let trees = ledger.tree(top.map(input::mandate_id).transpose()?)?;
    let text = words::lines(&trees, ToString::to_string, "The ledger has seen no mandate yet.");
    Report::new(&Named("mandates", &trees), text)
}

pub fn reservations(ledger: &Ledger, only: Option<&str>) -> Result<Report, Error> {
    let reservations = match only {
        Some(id) => vec![ledger.reservation(id.parse()?)?],
        None => ledger.unsettled()?,
    };
    let text =
        words::lines(&reservations, words::reservation, "No reservation is dispatched or held.");
    let report = Report::new(&Named("reservations", &reservations), text)?;
    let next = "Ask the provider what became of each, then: mandat reconcile RESERVATION committed|released";
    Ok(if only.is_none() && !reservations.is_empty() { report.remark(next) } else { report })
}

pub fn explain(ledger: &Ledger, decision: &str) -> Result<Report, Error> {
    let found = ledger.explain(decision.parse()?)?;
    let call =
        found.call.as_deref().map_or("a call that could not be verified".into(), words::call);
    let (decision, told) = (words::decision(&found.decision), found.public.message);
    Report::new(&found, format!("At {}, {call}\n{decision}\nThe agent was told: {told}", found.at))
}

pub fn events(ledger: &Ledger, last: usize) -> Result<Report, Error> {
    let events = ledger.events(last)?;
    Report::new(&Named("events", &events), words::lines(&events, words::event, ""))
}

/// An object with one member. Unlike `json!`, it builds no copy of a large value.
struct Named<'a, T>(&'static str, &'a T);

impl<T: serde::Serialize> serde::Serialize for Named<'_, T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, self.1)])
    }
}
