//! A ledger in its host's store: one ordered map of text to text, with serial transactions.
//!
//! Records keep their own keys, and a list's entries are keys with an empty value. The log is
//! `event/NUMBER`, with its length under `event_count` and each decision's place under `decision/ID`.

use super::waiting::Channel;
use crate::json::{self, Value};
use crate::store::{Changes, Job, Query, Round, Running, Snapshot, unavailable};
use crate::{Error, Event, Ledger};
use mandat_core::ledger::Operation;
use serde::Serialize;
use std::collections::BTreeMap;

const EVENT_COUNT: &str = "event_count";
/// The version of this layout and of its records, under `format`.
const FORMAT: &str = "1";

#[derive(Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
enum Step<'a> {
    Begin {
        writes: bool,
    },
    Load {
        keys: &'a [String],
        ranges: &'a [Range],
    },
    /// A value of `None` deletes its key.
    Commit {
        changes: BTreeMap<String, Option<String>>,
    },
    Rollback,
}

#[derive(Serialize)]
struct Range {
    after: String,
    before: String,
    limit: u32,
}

pub(super) async fn run<O: Operation<Output: Send> + Sync>(
    host: &Channel,
    ledger: &Ledger,
    operation: &O,
) -> Result<O::Output, Error> {
    let mut job = Running::new(operation, ledger.id(), &ledger.world);
    loop {
        transact(host, &mut job).await?;
        if let Some(answer) = job.committed() {
            return Ok(answer);
        }
    }
}

async fn transact(host: &Channel, job: &mut (dyn Job + Send)) -> Result<(), Error> {
    host.ask(&Step::Begin { writes: job.writes() }).await?;
    let changes = decide(host, job).await;
    end(host, changes.map(|changes| (changes, ()))).await
}

pub(super) async fn events(host: &Channel, limit: usize) -> Result<Vec<Event>, Error> {
    host.ask(&Step::Begin { writes: false }).await?;
    let events = async {
        let count = load(host, &[], &mut Snapshot::default()).await?.unwrap_or(0);
        let keys: Vec<_> = (count.saturating_sub(limit as u64)..count).map(event_key).collect();
        get(host, &keys, &[])
            .await?
            .0
            .iter()
            .flatten()
            .map(|text| Event::decode(text))
            .collect::<Result<_, _>>()
    };
    end(host, events.await.map(|events| (BTreeMap::new(), events))).await
}

async fn end<T>(
    host: &Channel,
    outcome: Result<(BTreeMap<String, Option<String>>, T), Error>,
) -> Result<T, Error> {
    match outcome {
        Ok((changes, result)) => host.ask(&Step::Commit { changes }).await.map(|_| result),
        // The first failure is the one that matters.
        Err(error) => host.ask(&Step::Rollback).await.map_or(Err(error.clone()), |_| Err(error)),
    }
}

async fn decide(
    host: &Channel,
    job: &mut (dyn Job + Send),
) -> Result<BTreeMap<String, Option<String>>, Error> {
    let (mut snapshot, mut queries) = (Snapshot::default(), job.plan());
    loop {
        let events = load(host, &queries, &mut snapshot).await?;
        match job.decide(&snapshot)? {
            Round::Load(more) => queries = more,
            Round::Apply(changes) => return as_text(&changes, events),
        }
    }
}

/// Returns the length of the log, unless the store is empty.
async fn load(
    host: &Channel,
    queries: &[Query],
    snapshot: &mut Snapshot,
) -> Result<Option<u64>, Error> {
    let (mut keys, mut ranges) = (vec!["format".into(), EVENT_COUNT.into()], Vec::new());
    for query in queries {
        match query {
            Query::Record(key) => keys.push(key.to_string()),
            Query::Decision(id) => keys.push(format!("decision/{id}")),
            Query::Scan(scan) => {
                let (after, before) = scan.text_bounds();
                ranges.push(Range { after, before, limit: scan.limit() });
            }
        }
    }
    let (values, entries) = get(host, &keys, &ranges).await?;
    let (mut values, mut entries) = (values.into_iter(), entries.into_iter());
    if values.next().flatten().is_some_and(|format| format != FORMAT) {
        return Err(unavailable("this store was written by a newer Mandat: upgrade"));
    }
    let events =
        values.next().flatten().map(|count| count.parse().map_err(|_| bad_reply())).transpose()?;
    for query in queries {
        match query {
            Query::Record(key) => snapshot.add_record(*key, values.next().flatten().as_deref())?,
            Query::Scan(scan) => snapshot.add_scan(*scan, &entries.next().unwrap_or_default())?,
            Query::Decision(id) => {
                let event = match values.next().flatten() {
                    Some(key) => get(host, &[key], &[]).await?.0.pop().flatten(),
                    None => None,
                };
                snapshot.add_decision(*id, event.as_deref())?;
            }
        }
    }
    Ok(events)
}

/// A reply of the wrong length is refused: a value that is left out must not read as "no record".
async fn get(
    host: &Channel,
    keys: &[String],
    ranges: &[Range],
) -> Result<(Vec<Option<String>>, Vec<Vec<String>>), Error> {
    let reply = host.ask(&Step::Load { keys, ranges }).await?;
    let text = |value: &Value| value.text().map(String::from).map_err(|_| bad_reply());
    let member = |name, length| match reply.object().ok().and_then(|reply| reply.get(name)) {
        Some(Value::Array(items)) if items.len() == length => Ok(items),
        _ => Err(bad_reply()),
    };
    let values = member("values", keys.len())?
        .iter()
        .map(|value| (*value != Value::Null).then(|| text(value)).transpose());
    let entries = member("ranges", ranges.len())?.iter().map(|range| match range {
        Value::Array(keys) => keys.iter().map(text).collect(),
        _ => Err(bad_reply()),
    });
    Ok((values.collect::<Result<_, _>>()?, entries.collect::<Result<_, _>>()?))
}

fn as_text(
    changes: &Changes,
    events: Option<u64>,
) -> Result<BTreeMap<String, Option<String>>, Error> {
    let mut text = BTreeMap::new();
    for (key, record) in &changes.records {
        text.insert(key.to_string(), record.as_ref().map(|record| record.encode()).transpose()?);
    }
    for (list, position, listed) in &changes.entries {
        text.insert(list.entry_text(position), listed.then(String::new));
    }
    for (number, event) in (events.unwrap_or(0)..).zip(&changes.events) {
        text.insert(event_key(number), Some(json::to_text(event)?));
        text.extend(
            event.decision_id().map(|id| (format!("decision/{id}"), Some(event_key(number)))),
        );
        text.insert(EVENT_COUNT.into(), Some((number + 1).to_string()));
        if number == 0 {
            text.insert("format".into(), Some(FORMAT.into()));
        }
    }
    Ok(text)
}

fn event_key(number: u64) -> String {
    format!("event/{number:016x}")
}

fn bad_reply() -> Error {
    unavailable(
        "the store must give a string or null for each key, and a list of keys for each range",
    )
}
