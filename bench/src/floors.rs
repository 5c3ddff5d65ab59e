//! What no implementation can go below: one signature check, and one durable transaction.

use crate::order::ACTION;
use crate::pool::Pool;
use crate::procurement::Organisation;
use crate::rounds::Row;
use anyhow::{Context, Result, ensure};
use ed25519_dalek::{Signer, SigningKey};
use mandat::{Intent, json::Value};
use rusqlite::{Connection, TransactionBehavior};
use std::{iter::repeat_with, path::Path};

pub const VERIFY: &str = "bare verify_strict";
pub const TRANSACTION: &str = "bare durable SQLite transaction";

/// With a key that is already decompressed, over the signing input of a real proof.
pub fn verify_strict() -> Result<Row> {
    let orderer = Organisation::on_memory()?.unknown_orderer(3)?;
    let keys = Pool::of(|| Ok(SigningKey::from_bytes(&std::array::from_fn(|_| fastrand::u8(..)))))?;
    Ok(Row::new(
        VERIFY,
        move || {
            let proof =
                orderer.mandate.prove(Intent::new(ACTION, &Value::of(&orderer.order())?))?;
            let (message, _) = proof.rsplit_once('.').context("a proof has no signature")?;
            let key = keys.draw();
            Ok((key.verifying_key(), message.to_owned(), key.sign(message.as_bytes())))
        },
        |(key, message, signature)| {
            ensure!(key.verify_strict(message.as_bytes(), signature).is_ok(), "a bad signature");
            Ok(())
        },
    ))
}

/// Appends one small row, as durably as a ledger does.
pub fn durable_transaction(folder: &Path) -> Result<Row> {
    let mut connection = Connection::open(folder.join("bare.db"))?;
    let mode: String =
        connection.pragma_update_and_check(None, "journal_mode", "WAL", |row| row.get(0))?;
    ensure!(mode == "wal", "SQLite cannot use a write-ahead log in {}", folder.display());
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE records (body BLOB)",
    )?;
    Ok(Row::new(
        TRANSACTION,
        || Ok(repeat_with(|| fastrand::u8(..)).take(128).collect::<Vec<_>>()),
        move |body| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            transaction.prepare_cached("INSERT INTO records VALUES (?)")?.execute([&*body])?;
            Ok(transaction.commit()?)
        },
    ))
}
