//! Mandat's rows. Each has a ledger of its own, and each call a proof of its own.

use crate::rules;
use anyhow::{Result, ensure};
use mandat_bench::order::{ACTION, Order, random_sku};
use mandat_bench::pool::Pool;
use mandat_bench::procurement::{Orderer, Organisation, ordering};
use mandat_bench::rounds::Row;
use std::{convert::Infallible, hint::black_box, mem::take, path::Path};

pub const KNOWN: &str = "Mandat, known chain of 3 links";
pub const KNOWN_ONE: &str = "Mandat, the same chain of 3 links again";
pub const KNOWN_8: &str = "Mandat, known chain of 8 links";
pub const KNOWN_32: &str = "Mandat, known chain of 32 links";
pub const NEW_LEAF: &str = "Mandat, new leaf under known parents";
pub const UNSEEN: &str = "Mandat, chain never seen";
pub const LARGE: &str = "Mandat, 64 KiB of arguments";
pub const TEN_RULES: &str = "Mandat, policy of 10 rules for one action";
pub const THOUSAND_RULES: &str = "Mandat, policy of 1,000 rules over 100 actions";
pub const GUARDED: &str = "Mandat, whole guarded call in memory";
pub const DELEGATE: &str = "Mandat, delegate and allocate";
pub const DURABLE: &str = "Mandat, durable decision on SQLite";
pub const DURABLE_GUARDED: &str = "Mandat, whole guarded call on SQLite";

pub fn on_memory() -> Result<Vec<Row>> {
    let memory = Organisation::on_memory;
    Ok(vec![
        known_chain(KNOWN, memory()?, 3, 0)?,
        one_chain(memory()?)?,
        known_chain(KNOWN_8, memory()?, 8, 0)?,
        known_chain(KNOWN_32, memory()?, 32, 0)?,
        new_leaf(memory()?)?,
        unseen_chain(memory()?),
        known_chain(LARGE, memory()?, 3, 64 << 10)?,
        known_chain(TEN_RULES, memory()?.under(&rules::bundle(1)?)?, 3, 0)?,
        known_chain(THOUSAND_RULES, memory()?.under(&rules::bundle(100)?)?, 3, 0)?,
        guarded_call(GUARDED, memory()?)?,
        delegate(memory()?)?,
    ])
}

pub fn on_sqlite(folder: &Path) -> Result<Vec<Row>> {
    let sqlite = |file| Organisation::at(&folder.join(file));
    Ok(vec![
        known_chain(DURABLE, sqlite("decisions.db")?, 3, 0)?,
        guarded_call(DURABLE_GUARDED, sqlite("guarded.db")?)?,
    ])
}

fn known_chain(name: &'static str, org: Organisation, links: u64, padding: usize) -> Result<Row> {
    let orderers = Pool::of(|| org.known_orderer(links))?;
    Ok(decision(name, org, move |org| {
        let orderer = orderers.draw();
        org.wire_call(orderer, &orderer.order().padded(padding))
    }))
}

/// One agent's calls in a row, so that its chain is in the CPU's cache too.
fn one_chain(org: Organisation) -> Result<Row> {
    let orderer = org.known_orderer(3)?;
    Ok(decision(KNOWN_ONE, org, move |org| org.wire_call(&orderer, &orderer.order())))
}

fn new_leaf(org: Organisation) -> Result<Row> {
    let negotiators = Pool::of(|| org.remote_negotiator())?;
    Ok(decision(NEW_LEAF, org, move |org| {
        let orderer = Orderer::under(negotiators.draw())?;
        org.wire_call(&orderer, &orderer.order())
    }))
}

fn unseen_chain(org: Organisation) -> Row {
    decision(UNSEEN, org, |org| {
        let orderer = org.unknown_orderer(3)?;
        org.wire_call(&orderer, &orderer.order())
    })
}

/// From the whole call's JSON text to a reserved allow.
fn decision(
    name: &'static str,
    org: Organisation,
    wire_call: impl Fn(&Organisation) -> Result<String> + 'static,
) -> Row {
    let ledger = org.ledger.clone();
    Row::new(
        name,
        move || wire_call(&org),
        move |call| {
            let decision = ledger.authorize_json(call);
            let reserved = decision.is_allowed() && decision.reservation.is_some();
            ensure!(reserved, "not a reserved allow: {decision:?}");
            Ok(())
        },
    )
}

/// Derives the facts, signs, authorizes, dispatches, runs a tool that does nothing, and commits.
fn guarded_call(name: &'static str, org: Organisation) -> Result<Row> {
    let orderers = Pool::of(|| org.known_orderer(3))?;
    let tool = |order: Order, _| Ok::<_, Infallible>(black_box(order));
    let guard = org.ledger.guard(ACTION, tool).mapping(org.mapping);
    Ok(Row::new(
        name,
        move || {
            let orderer = orderers.draw();
            Ok((orderer.mandate.clone(), orderer.order()))
        },
        move |(mandate, order)| {
            guard.call(&*mandate, take(order))?;
            Ok(())
        },
    ))
}

/// Makes the child's key, signs its link, and sets its budget and uses aside.
fn delegate(org: Organisation) -> Result<Row> {
    let negotiators = Pool::of(|| org.negotiator())?;
    Ok(Row::new(
        DELEGATE,
        move || Ok((negotiators.draw().clone(), ordering(&random_sku()))),
        |(negotiator, draft)| {
            negotiator.delegate(take(draft))?;
            Ok(())
        },
    ))
}
