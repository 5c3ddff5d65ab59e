//! Events: one for each decision and each change of state, written in the same transaction.

use super::record::damaged;
use super::{Halt, Operation, Release, Revocation, State, Target, Transaction, refusals};
use crate::{
    Amount, CallSummary, Decision, DecisionId, Error, MandateId, PublicKey, PublicView, Reason,
    ReservationId, Time, Total,
};
use alloc::{format, string::String, sync::Arc, vec::Vec};
use serde::{Deserialize, Serialize};

/// Something that happened. Events hold digests and facts, never a tool's arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub at: Time,
    /// What.
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened. In JSON, `event` names the variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named as in the types they come from")]
pub enum EventKind {
    /// The ledger was made.
    Created { ledger: String },
    /// A key may now sign roots, or no longer may.
    TrustChanged { key: PublicKey, trusted: bool },
    /// A subject now belongs to these keys.
    AgentRegistered { subject: String, keys: Vec<PublicKey> },
    /// The ledger saw a mandate for the first time.
    MandateSeen { mandate: MandateId, subject: Arc<str> },
    /// A call was decided. There is no `call` if its form or signatures were at fault.
    Decided { decision: Decision, call: Option<Arc<CallSummary>> },
    /// A reservation moved. `refused_for` holds the reasons of a refused dispatch.
    ReservationMoved {
        reservation: ReservationId,
        state: State,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        released_by: Option<Release>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        refused_for: Vec<Reason>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        committed: Option<Amount>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        overrun: Option<Total>,
    },
    /// Capacity was set aside for a mandate's subtree.
    Allocated { mandate: MandateId, budget: Total, uses: Total },
    /// What an expired or revoked mandate had not used went back.
    AllocationReturned { mandate: MandateId, budget: Total, uses: Total },
    /// A mandate or key was revoked, or fell with one above it.
    Revoked(Revocation),
    /// A mandate or key was suspended, or resumed.
    SuspensionChanged { target: Target, suspended: bool },
}

impl Event {
    /// The event whose JSON a store kept.
    pub fn decode(text: &str) -> Result<Event, Error> {
        serde_json::from_str(text)
            .map_err(|error| damaged(format_args!("an event cannot be read: {error}")))
    }

    /// The id by which a store must be able to find this event, if it is a decision.
    pub fn decision_id(&self) -> Option<DecisionId> {
        match &self.kind {
            EventKind::Decided { decision, .. } => Some(decision.id),
            _ => None,
        }
    }
}

/// A past decision, with what it was about.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The operator's view.
    #[serde(flatten)]
    pub decision: Decision,
    /// What the agent was told.
    pub public: PublicView,
    /// When it was made.
    pub at: Time,
    /// The call, unless its form or signatures were at fault.
    pub call: Option<Arc<CallSummary>>,
}

/// Finds a past decision.
pub struct Explain(pub DecisionId);

impl Operation for Explain {
    type Output = Explanation;

    fn writes(&self) -> bool {
        false
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<Explanation, Halt> {
        let found = match refusals::find(transaction, self.0)? {
            Some(event) => Some(event),
            None => transaction.decision(self.0)?,
        };
        let Some(Event { at, kind: EventKind::Decided { decision, call } }) = found.cloned() else {
            let kept = format!(
                "of calls that were unproven, revoked or expired, only the latest {} are kept",
                refusals::KEPT
            );
            return Err(Error::new(
                Reason::NotFound,
                format!("this ledger has no decision {}; {kept}", self.0),
            )
            .into());
        };
        Ok(Explanation { public: decision.public(), decision, at, call })
    }
}
