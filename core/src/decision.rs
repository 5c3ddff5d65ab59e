//! The answer to a call, as the operator and as the agent see it.

use crate::digest::lower_hex;
use crate::text::{quoted, serde_as_text};
use crate::{Digest, Error, Issue, MandateId, PublicCode, Reason, Time, VerifiedCall, limits};
use alloc::{format, string::String, sync::Arc, vec::Vec};
use core::{fmt, str::FromStr};
use serde::{Deserialize, Serialize};

/// The operator's view of a decision. An agent gets only [`Decision::public`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[must_use = "a call may run only if its decision is an allow"]
pub struct Decision {
    /// Finds the decision again in the ledger.
    pub id: DecisionId,
    /// Whether the call may run.
    pub effect: Effect,
    /// The reasons of `issues`, each once.
    pub reason_codes: Vec<Reason>,
    /// Every failure of the first stage that failed.
    pub issues: Vec<Issue>,
    /// The links, root first; empty if the call's form or signatures were at fault.
    pub evaluated_chain: Arc<[MandateId]>,
    /// The digest of the exact call, which is what an approver signs.
    pub input_digest: Option<Digest>,
    /// The policy that applied. There are no policies in this version.
    pub policy_digest: Option<Digest>,
    /// What the gate must do besides running the tool. There are none in this version.
    pub obligations: Vec<String>,
    /// An allow must be dispatched before this time.
    pub expires_at: Time,
    /// The capacity that an allow has taken.
    pub reservation: Option<ReservationId>,
}

/// Whether a call may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It may, once it is dispatched.
    Allow,
    /// It may not.
    Deny,
    /// Nothing is wrong with it but the lack of approvals.
    ApprovalRequired,
}

/// All that an agent or a remote caller is told: no allowed set and no balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PublicView {
    /// The decision's id, for an operator to look up.
    pub id: DecisionId,
    /// Whether the call may run.
    pub effect: Effect,
    /// A coarse reason.
    pub code: PublicCode,
    /// One sentence on what to do next.
    pub message: &'static str,
}

impl Decision {
    /// Whether the call may be dispatched.
    pub fn is_allowed(&self) -> bool {
        self.effect == Effect::Allow
    }

    /// Whether the chain was found to hang from a trusted root, and to narrow.
    pub fn chain_is_trusted(&self) -> bool {
        use Reason::{AuthorityAmplification, LedgerMismatch, LedgerUnavailable, RootUntrusted};
        let doubts = |reason| {
            matches!(
                reason,
                &(RootUntrusted | LedgerMismatch | AuthorityAmplification | LedgerUnavailable)
            )
        };
        !self.evaluated_chain.is_empty() && !self.reason_codes.iter().any(doubts)
    }

    /// The agent's view.
    pub fn public(&self) -> PublicView {
        let code = self
            .reason_codes
            .iter()
            .map(|reason| reason.public())
            .min()
            .unwrap_or(PublicCode::Allowed);
        PublicView { id: self.id, effect: self.effect, code, message: code.advice() }
    }

    /// The refusal of a call for the issues of `error`.
    pub fn refusing(
        id: DecisionId,
        call: Option<&VerifiedCall>,
        error: Error,
        now: Time,
    ) -> Decision {
        let reason_codes = error.reason_codes();
        Decision {
            id,
            effect: if reason_codes == [Reason::ApprovalRequired] {
                Effect::ApprovalRequired
            } else {
                Effect::Deny
            },
            reason_codes,
            issues: error.into_issues(),
            evaluated_chain: call
                .map(|call| call.chain().leaf().lineage.clone())
                .unwrap_or_default(),
            input_digest: call.map(|call| call.summary().input_digest),
            policy_digest: None,
            obligations: Vec::new(),
            expires_at: now.plus(limits::DECISION_SECONDS),
            reservation: None,
        }
    }

    pub(crate) fn allowing(
        id: DecisionId,
        call: &VerifiedCall,
        reservation: ReservationId,
        expires_at: Time,
    ) -> Decision {
        Decision {
            id,
            effect: Effect::Allow,
            reason_codes: Vec::new(),
            issues: Vec::new(),
            evaluated_chain: call.chain().leaf().lineage.clone(),
            input_digest: Some(call.summary().input_digest),
            policy_digest: None,
            obligations: Vec::new(),
            expires_at,
            reservation: Some(reservation),
        }
    }
}

impl Effect {
    /// The effect as it is written in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Effect::Allow => "allow",
            Effect::Deny => "deny",
            Effect::ApprovalRequired => "approval_required",
        }
    }
}

impl fmt::Display for PublicView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (decision {})", self.message, self.id)
    }
}

macro_rules! timed_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal, $noun:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) [u8; 16]);

        impl $name {
            /// Five bytes of time, so that a store appends, and then eleven of `random`.
            pub fn new(now: Time, mut random: [u8; 16]) -> Self {
                random[..5].copy_from_slice(&now.0.to_be_bytes()[3..]);
                $name(random)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            /// What is not an id at all names nothing, like any unknown id.
            fn from_str(text: &str) -> Result<Self, Error> {
                text.strip_prefix($prefix).and_then(lower_hex).map($name).ok_or_else(|| {
                    let form = concat!("its id is \"", $prefix, "\" and 32 hex digits");
                    Error::new(Reason::NotFound, format!("there is no {} {}: {form}", $noun, quoted(text)))
                })
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($prefix)?;
                f.write_str(const_hex::Buffer::<16>::new().format(&self.0))
            }
        }

        serde_as_text!($name);
    };
}

timed_id! {
    /// `dec_` and 32 hex digits.
    DecisionId, "dec_", "decision"
}

timed_id! {
    /// `res_` and 32 hex digits. A tool can give it to its provider as an idempotency key.
    ReservationId, "res_", "reservation"
}
