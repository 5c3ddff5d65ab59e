//! A ledger in a SQLite file, which threads and processes on one machine can share.

use super::connection::Slot;
use super::presence::Presence;
use super::{Changes, Job, Loaded, Query, Round, Store, schema, unavailable};
use crate::{Error, LogEntry, LogHead, files, json};
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) struct SqliteStore {
    path: PathBuf,
    writer: Arc<Slot>,
    /// Apart, so that a long read does not hold up this process's calls.
    reader: Arc<Slot>,
    presence: Presence,
}

impl SqliteStore {
    pub fn create(path: &Path) -> Result<Self, Error> {
        let path = file_path(path)?;
        // SQLite gives its other files this one's permissions, and discards a log left beside an empty file.
        drop(files::create_private(&path)?);
        SqliteStore::connect(path, schema::claim)
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        let path = file_path(path)?;
        if !path.exists() {
            return Err(unavailable(format!(
                "there is no ledger at {path:?}: check the path, or make one with `mandat init`"
            )));
        }
        SqliteStore::connect(path, |_| Ok(()))
    }

    fn connect(
        path: PathBuf,
        prepare: fn(&Connection) -> Result<(), Failure>,
    ) -> Result<Self, Error> {
        let unusable = |error| unavailable(format!("{path:?}: {error}"));
        let presence = Presence::new(&path).map_err(unusable)?;
        let store =
            SqliteStore { path: path.clone(), writer: Slot::new(), reader: Slot::new(), presence };
        store.with(&store.writer, |connection| {
            prepare(connection)?;
            schema::migrate(connection, schema::MIGRATIONS)
        })?;
        store.presence.announce(&path).map_err(unusable)?;
        Ok(store)
    }

    fn with<T>(
        &self,
        slot: &Slot,
        work: impl FnOnce(&mut Connection) -> Result<T, Failure>,
    ) -> Result<T, Error> {
        slot.with(&self.path, work).map_err(|failure| match failure {
            Failure::Mandat(error) => error,
            Failure::Sqlite(error)
                if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) =>
            {
                unavailable(format!(
                    "another program has kept {:?} to itself for too long: end its transaction",
                    self.path
                ))
            }
            Failure::Sqlite(error) => unavailable(format!("{:?}: {error}", self.path)),
        })
    }
}

impl Drop for SqliteStore {
    fn drop(&mut self) {
        self.presence.leave(|| [&self.reader, &self.writer].iter().for_each(|slot| slot.close()));
    }
}

impl Store for SqliteStore {
    fn transact(&self, job: &mut dyn Job) -> Result<(), Error> {
        // A writer takes the lock before it reads: a lock upgraded later cannot be waited for.
        let (slot, behavior) = match job.writes() {
            true => (&self.writer, TransactionBehavior::Immediate),
            false => (&self.reader, TransactionBehavior::Deferred),
        };
        self.with(slot, |connection| {
            let transaction = connection.transaction_with_behavior(behavior)?;
            // A newer Mandat may have migrated the file since it was opened.
            schema::pending(&transaction, schema::MIGRATIONS)?;
            let (mut loaded, mut queries) = (Loaded::default(), job.plan());
            let changes = loop {
                load(&transaction, &queries, &mut loaded)?;
                match job.decide(&loaded)? {
                    Round::Load(more) => queries = more,
                    Round::Apply(changes) => break changes,
                }
            };
            apply(&transaction, &changes)?;
            Ok(transaction.commit()?)
        })
    }

    fn log(&self, after: u64, limit: usize) -> Result<Vec<LogEntry>, Error> {
        self.with(&self.reader, |connection| {
            let sql =
                "SELECT sequence, hash, event FROM events WHERE sequence > ?1 ORDER BY sequence";
            let mut statement = connection.prepare_cached(sql)?;
            let after = i64::try_from(after).unwrap_or(i64::MAX);
            let entry = |row: &Row| Ok(LogEntry { head: head_in(row)?, event: row.get(2)? });
            statement.query_and_then([after], entry)?.take(limit).collect()
        })
    }
}

fn head_in(row: &Row) -> Result<LogHead, Failure> {
    // A hash that is not one is for an audit to report, like any other that is wrong.
    let hash = row.get::<_, String>(1)?.parse().unwrap_or(LogHead::EMPTY.hash);
    Ok(LogHead { sequence: row.get::<_, i64>(0)?.unsigned_abs(), hash })
}

fn head(connection: &Connection) -> Result<LogHead, Failure> {
    let mut last = connection
        .prepare_cached("SELECT sequence, hash FROM events ORDER BY sequence DESC LIMIT 1")?;
    last.query_and_then([], head_in)?.next().unwrap_or(Ok(LogHead::EMPTY))
}

fn file_path(path: &Path) -> Result<PathBuf, Error> {
    // A URL is left out of the message: it may hold a password.
    if path.to_string_lossy().contains("://") {
        return Err(unavailable(
            "this version keeps ledgers in SQLite files only: give a path, not a URL",
        ));
    }
    // An absolute path is never one of SQLite's special names, such as ":memory:" or "file:…".
    std::path::absolute(path).map_err(|error| unavailable(format!("{path:?}: {error}")))
}

fn load(connection: &Connection, queries: &[Query], loaded: &mut Loaded) -> Result<(), Failure> {
    let mut record = connection.prepare_cached("SELECT value FROM records WHERE key = ?1")?;
    let mut range = connection.prepare_cached(
        "SELECT entry FROM entries WHERE entry > ?1 AND entry < ?2 ORDER BY entry",
    )?;
    for query in queries {
        match query {
            Query::Record(key) => {
                let text: Option<String> =
                    record.query_one([key.to_string()], |row| row.get(0)).optional()?;
                loaded.add_record(*key, text.as_deref())?;
            }
            Query::Decision(id) => {
                let sql = "SELECT event FROM events WHERE decision = ?1";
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

fn apply(connection: &Connection, changes: &Changes) -> Result<(), Failure> {
    let run = |sql, parameters: &[&dyn rusqlite::ToSql]| {
        connection.prepare_cached(sql)?.execute(parameters)
    };
    for (key, record) in &changes.records {
        match record {
            Some(record) => run(
                "INSERT INTO records VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
                params![key.to_string(), record.encode()?],
            ),
            None => run("DELETE FROM records WHERE key = ?1", params![key.to_string()]),
        }?;
    }
    for (list, position, listed) in &changes.entries {
        let sql = if *listed {
            "INSERT OR IGNORE INTO entries VALUES (?1)"
        } else {
            "DELETE FROM entries WHERE entry = ?1"
        };
        run(sql, params![list.entry_text(position)])?;
    }
    let mut last = if changes.events.is_empty() { LogHead::EMPTY } else { head(connection)? };
    for event in &changes.events {
        let (decision, text) =
            (event.decision_id().map(|id| id.to_string()), json::to_text(event)?);
        last = last.after(&text);
        run(
            "INSERT INTO events VALUES (?1, ?2, ?3, ?4)",
            params![last.sequence.cast_signed(), decision, text, last.hash.to_string()],
        )?;
    }
    Ok(())
}

/// Lets `?` carry both kinds of error up to the one place that knows the file's name.
#[derive(Debug)]
pub(super) enum Failure {
    Mandat(Error),
    Sqlite(rusqlite::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Mandat(error)
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Failure::Sqlite(error)
    }
}
