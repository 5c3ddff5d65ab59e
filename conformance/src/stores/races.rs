//! Requests that come at once end as if they had come one at a time.

use super::Check;
use super::scene::{Scene, commit};
use crate::suite::as_request;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const RACERS: usize = 24;

pub const CHECKS: &[Check] = &[
    ("one budget is spent exactly", one_budget),
    ("siblings that share a budget spend it exactly", siblings),
    ("allocations never exceed their parent's budget", allocations),
    ("one proof is accepted once", one_nonce),
    ("one approval allows one call", one_approval),
    ("one allow is dispatched once, and its commit is counted once", one_reservation),
];

fn one_budget(scene: &mut Scene) -> Result<()> {
    let root = scene.root.clone();
    spend(scene, &[root])
}

fn siblings(scene: &mut Scene) -> Result<()> {
    let child = scene.child("100", true);
    let chains = (0..4).map(|_| Ok(scene.demand(&child)?["chain"].take()));
    let chains = chains.collect::<Result<Vec<_>>>()?;
    spend(scene, &chains)
}

fn spend(scene: &mut Scene, chains: &[Value]) -> Result<()> {
    let calls = chains.iter().cycle().take(RACERS).map(|chain| scene.payment(chain, "9"));
    let calls = calls.collect::<Result<_>>()?;
    race(scene, calls, &[("done", 11), ("BUDGET_EXCEEDED", RACERS - 11)])?;
    scene.expect_budget(json!({"reserved": "99", "available": "1"}))
}

fn allocations(scene: &mut Scene) -> Result<()> {
    let children = vec![scene.child("30", false); RACERS];
    race(scene, children, &[("done", 3), ("ALLOCATION_EXCEEDS_REMAINING", RACERS - 3)])?;
    scene.expect_budget(json!({"set_aside": "90", "available": "10"}))
}

fn one_nonce(scene: &mut Scene) -> Result<()> {
    let call = scene.payment(&scene.root.clone(), "1")?;
    race(scene, vec![call; RACERS], &[("done", 1), ("REPLAY", RACERS - 1)])?;
    scene.expect_budget(json!({"reserved": "1"}))
}

fn one_approval(scene: &mut Scene) -> Result<()> {
    scene.approve_the_wire()?;
    let calls = (0..RACERS).map(|_| scene.wire()).collect::<Result<_>>()?;
    race(scene, calls, &[("done", 1), ("APPROVAL_REQUIRED", RACERS - 1)])?;
    scene.expect_budget(json!({"reserved": "10"}))
}

fn one_reservation(scene: &mut Scene) -> Result<()> {
    let call = scene.payment(&scene.root.clone(), "10")?;
    let dispatch = scene.allow(&call)?;
    race(
        scene,
        vec![dispatch.clone(); RACERS],
        &[("done", 1), ("INVALID_TRANSITION", RACERS - 1)],
    )?;
    race(scene, vec![commit(&dispatch); RACERS], &[("done", RACERS)])?;
    scene.expect_budget(json!({"spent": "10", "reserved": "0"}))
}

/// So many must end in each way, and the log must still be one chain.
fn race(scene: &mut Scene, requests: Vec<Value>, expected: &[(&str, usize)]) -> Result<()> {
    let requests: Value = requests.into_iter().map(as_request).collect();
    let answer = scene.demand(&json!({"do": "at_once", "requests": requests}))?;
    let mut ends = BTreeMap::new();
    for answer in answer["answers"].as_array().context("there are no answers")? {
        let code = &answer.get("error").unwrap_or(answer)["reason_codes"][0];
        *ends.entry(code.as_str().unwrap_or("done")).or_default() += 1;
    }
    ensure!(ends == expected.iter().copied().collect(), "expected {expected:?}, got {ends:?}");
    scene.demand(&json!({"do": "verify"})).map(drop)
}
