//! The statements that read and write a ledger's three tables.

use super::Failure;
use crate::store::{Changes, Loaded, Query, Row, Visit};
use crate::{LogEntry, LogHead, json};
use rusqlite::{Connection, OptionalExtension, ToSql, params};

pub(super) fn load(
    connection: &Connection,
    queries: &[Query],
    loaded: &mut Loaded,
) -> Result<(), Failure> {
    let mut record = connection.prepare_cached("SELECT value FROM records WHERE key = ?1")?;
    let mut range = connection.prepare_cached(
        "SELECT entry FROM entries WHERE entry > ?1 AND entry < ?2 ORDER BY entry",
    )?;
    for query in queries {
        match query {
            Query::Record(key) if loaded.has_record(key) => {}
            Query::Record(key) => {
                let mut rows = record.query([key.to_string()])?;
                let text = rows.next()?.map(|row| row.get_ref(0)).transpose()?;
                loaded.add_record(
                    *key,
                    text.map(|text| text.as_str()).transpose().map_err(rusqlite::Error::from)?,
                )?;
            }
            Query::Decision(id) => {
                let sql = "SELECT event FROM events WHERE decision = ?1 LIMIT 1";
                let text: Option<String> =
                    connection.query_one(sql, [id.to_string()], |row| row.get(0)).optional()?;
                loaded.add_decision(*id, text.as_deref())?;
            }
            Query::LogLength => loaded.add_log_length(head(connection)?.sequence),
            Query::Scan(scan) => {
                let entries = range.query_map(scan.text_bounds(), |row| row.get(0))?;
                let entries: Vec<String> =
                    entries.take(scan.limit() as usize).collect::<Result<_, _>>()?;
                loaded.add_scan(*scan, &entries)?;
            }
        }
    }
    Ok(())
}

pub(super) fn apply(connection: &Connection, changes: &Changes) -> Result<(), Failure> {
    for (key, record) in &changes.records {
        match record {
            Some(record) => insert(connection, &Row::Record(key.to_string(), record.encode()?)),
            None => run(connection, "DELETE FROM records WHERE key = ?1", params![key.to_string()]),
        }?;
    }
    for (entry, listed) in changes.entry_texts() {
        match listed {
            true => insert(connection, &Row::Entry(entry)),
            false => run(connection, "DELETE FROM entries WHERE entry = ?1", params![entry]),
        }?;
    }
    let mut last = if changes.events.is_empty() { LogHead::EMPTY } else { head(connection)? };
    for event in &changes.events {
        let (decision, event) =
            (event.decision_id().map(|id| id.to_string()), json::to_text(event)?);
        last = last.after(&event);
        insert(connection, &Row::Event(LogEntry { head: last, event }, decision))?;
    }
    changes.prune_through.map_or(Ok(()), |through| {
        run(connection, "DELETE FROM events WHERE sequence <= ?1", params![through.cast_signed()])
    })
}

pub(super) fn insert(connection: &Connection, row: &Row) -> Result<(), Failure> {
    match row {
        Row::Record(key, value) => run(
            connection,
            "INSERT INTO records VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
            params![key, value],
        ),
        Row::Entry(entry) => {
            run(connection, "INSERT OR IGNORE INTO entries VALUES (?1)", params![entry])
        }
        Row::Event(LogEntry { head, event }, decision) => run(
            connection,
            "INSERT INTO events VALUES (?1, ?2, ?3, ?4)",
            params![head.sequence.cast_signed(), decision, event, head.hash.to_string()],
        ),
    }
}

/// Gives the first `limit` events after one.
pub(super) fn read_events(
    connection: &Connection,
    after: u64,
    limit: usize,
    visit: &mut Visit,
) -> Result<(), Failure> {
    let sql =
        "SELECT sequence, hash, event, decision FROM events WHERE sequence > ?1 ORDER BY sequence";
    let event = |row: &rusqlite::Row| {
        Ok(Row::Event(LogEntry { head: head_in(row)?, event: row.get(2)? }, row.get(3)?))
    };
    let mut statement = connection.prepare_cached(sql)?;
    let events = statement.query_map([i64::try_from(after).unwrap_or(i64::MAX)], event)?;
    events.take(limit).try_for_each(|event| Ok(visit(event?)?))
}

pub(super) fn read_records_and_entries(
    connection: &Connection,
    visit: &mut Visit,
) -> Result<(), Failure> {
    let mut records = connection.prepare("SELECT key, value FROM records")?;
    let records = records.query_map([], |row| Ok(Row::Record(row.get(0)?, row.get(1)?)))?;
    let mut entries = connection.prepare("SELECT entry FROM entries")?;
    let entries = entries.query_map([], |row| row.get(0).map(Row::Entry))?;
    records.chain(entries).try_for_each(|row| Ok(visit(row?)?))
}

fn head(connection: &Connection) -> Result<LogHead, Failure> {
    let mut last = connection
        .prepare_cached("SELECT sequence, hash FROM events ORDER BY sequence DESC LIMIT 1")?;
    Ok(last.query_one([], head_in).optional()?.unwrap_or(LogHead::EMPTY))
}

fn head_in(row: &rusqlite::Row) -> rusqlite::Result<LogHead> {
    Ok(LogHead::stored(row.get(0)?, row.get_ref(1)?.as_str()?))
}

fn run(connection: &Connection, sql: &str, parameters: &[&dyn ToSql]) -> Result<(), Failure> {
    Ok(connection.prepare_cached(sql)?.execute(parameters).map(drop)?)
}
