//! Refusals that anyone can cause without end. They go into rings of fixed size, not the log.

use super::nonces::UsedNonce;
use super::record::Stored;
use super::{Event, EventKind, Halt, Operation, Transaction};
use crate::{Decision, DecisionId, Digest, Error, Issue, VerifiedCall, json};
use alloc::{vec, vec::Vec};
use serde::{Deserialize, Serialize};

/// Refusals in each ring.
pub(super) const KEPT: u16 = 1024;
/// A refusal larger than this keeps only its reason codes.
const BYTES_KEPT: usize = 4096;

/// There are two rings, so that a flood from strangers cannot erase the record of a revoked agent.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ring {
    /// Calls that failed before they had used up a proof.
    Unproven = 0,
    /// Calls on a revoked or expired chain. Their nonces are kept for as long as their slots.
    Ended = 1,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RefusalCursor {
    next: u16,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RefusalSlot {
    event: Event,
    nonce: Option<Digest>,
}

/// Records a refusal over the oldest one in its ring.
pub(super) fn record(
    transaction: &mut Transaction,
    ring: Ring,
    call: Option<&VerifiedCall>,
    error: Error,
) -> Result<Decision, Halt> {
    let next = transaction.get::<RefusalCursor>(ring as u16)?.map_or(0, |cursor| cursor.next);
    let slot = ring as u16 * KEPT + next;
    if let Some(nonce) = transaction.get::<RefusalSlot>(slot)?.and_then(|oldest| oldest.nonce) {
        transaction.delete(UsedNonce::key(nonce));
    }
    let nonce = call.filter(|_| ring == Ring::Ended).map(|call| call.nonce);
    if let Some(nonce) = nonce {
        transaction.put(nonce, UsedNonce {});
    }

    // The id ends in its slot, which is how it is found again.
    let mut id = DecisionId::new(transaction.now(), transaction.context.random[0]);
    id.0[14..].copy_from_slice(&slot.to_be_bytes());
    let decision = Decision::refusing(id, call, error, transaction.now());
    let event = Event { at: transaction.now(), kind: abridged(&decision, call)? };
    transaction.put(slot, RefusalSlot { event, nonce });
    transaction.put(ring as u16, RefusalCursor { next: (next + 1) % KEPT });
    Ok(decision)
}

fn abridged(decision: &Decision, call: Option<&VerifiedCall>) -> Result<EventKind, Error> {
    let whole = EventKind::Decided {
        decision: decision.clone(),
        call: call.map(|call| call.summary().clone()),
    };
    if json::to_text(&whole)?.len() <= BYTES_KEPT {
        return Ok(whole);
    }
    let issues = decision
        .reason_codes
        .iter()
        .map(|reason| Issue::new(*reason, "the details were too large to keep"));
    Ok(EventKind::Decided {
        decision: Decision { issues: issues.collect(), ..decision.clone() },
        call: None,
    })
}

pub(super) fn find<'t>(
    transaction: &'t Transaction,
    id: DecisionId,
) -> Result<Option<&'t Event>, Halt> {
    let slot = transaction.get::<RefusalSlot>(u16::from_be_bytes([id.0[14], id.0[15]]))?;
    Ok(slot.map(|slot| &slot.event).filter(|event| event.decision_id() == Some(id)))
}

/// Lists the refusals in both rings, oldest first.
pub struct ListRefusals;

impl Operation for ListRefusals {
    type Output = Vec<Event>;

    fn writes(&self) -> bool {
        false
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<Vec<Event>, Halt> {
        let mut events = vec![];
        for ring in [Ring::Unproven as u16, Ring::Ended as u16] {
            let Some(oldest) = transaction.get::<RefusalCursor>(ring)?.map(|cursor| cursor.next)
            else {
                continue;
            };
            transaction.each((oldest..KEPT).chain(0..oldest), |transaction, index| {
                events.extend(
                    transaction
                        .get::<RefusalSlot>(ring * KEPT + index)?
                        .map(|slot| slot.event.clone()),
                );
                Ok(())
            })?;
        }
        events.sort_by_key(|event| event.at);
        Ok(events)
    }
}
