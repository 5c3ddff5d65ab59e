//! The two halves of every guard, in every language: what comes before the tool, and what after.

use crate::gate::Then;
use crate::json::Value;
use crate::session::{Session, at_once};
use crate::{
    BusinessState, Decision, Denied, Error, Facts, Intent, Ledger, Mandate, Mapping, Outcome,
    Permit, Reason, ReservationId, Text, Usage, VerifiedCall,
};
use mandat_core::Policy;
use mandat_core::ledger::ObservedCall;
use std::sync::Arc;

/// What may go with one call besides its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempt<'a> {
    /// What the call is for, if the mandate has several purposes.
    pub purpose: Option<&'a str>,
    /// Names this attempt, so that a retry of it cannot run twice.
    pub idempotency_key: Option<&'a str>,
    /// Approvals that were not handed to the ledger.
    pub approvals: &'a [String],
}

/// A call that an agent in this process is about to make.
#[derive(Clone)]
#[non_exhaustive]
pub struct ToolCall<'a> {
    /// The agent's mandate. With none, the call is denied.
    pub mandate: Option<&'a Mandate>,
    /// The tool's action.
    pub action: &'a str,
    /// The gate's own mapping. The policy's catalog adds what it does not say.
    pub mapping: &'a Mapping,
    /// The very values that the tool will get.
    pub args: &'a Value<'a>,
    /// Facts from a system of record.
    pub looked_up: Option<Facts>,
    /// Live attributes and their version.
    pub state: BusinessState,
    /// The types of obligation that the gate can carry out.
    pub handles: &'a [Text],
    /// A purpose, an idempotency key or approvals.
    pub attempt: Attempt<'a>,
}

impl<'a> ToolCall<'a> {
    /// A call for which nothing was looked up.
    pub fn new(
        mandate: Option<&'a Mandate>,
        action: &'a str,
        mapping: &'a Mapping,
        args: &'a Value<'a>,
    ) -> Self {
        let (state, attempt) = Default::default();
        ToolCall { mandate, action, mapping, args, looked_up: None, state, handles: &[], attempt }
    }

    fn derive(&self, policy: &Policy) -> Result<(Facts, BusinessState), Error> {
        let own = self.mapping.facts(self.args, self.looked_up.clone())?;
        let state = self.mapping.state(self.args, self.state.clone())?;
        Ok((policy.complete(self.action, self.args, own)?, state))
    }

    fn sign(&self, audience: &str, policy: &Arc<Policy>) -> Result<VerifiedCall, Error> {
        let no_mandate =
            || Error::new(Reason::MandateMissing, "a guarded tool was called with no mandate");
        let (mandate, (facts, state)) =
            (self.mandate.ok_or_else(no_mandate)?, self.derive(policy)?);
        let (action, args) = (self.action, self.args);
        let Attempt { purpose, idempotency_key, approvals } = self.attempt;
        let intent = Intent { action, args, audience: Some(audience), purpose, idempotency_key };
        let mut call = mandate.call(intent, facts)?;
        (call.approvals, call.state, call.handles) =
            (approvals.to_vec(), state, self.handles.to_vec());
        call.repeatable = self.mapping.is_repeatable();
        call.verify(mandate.links(), policy)
    }
}

impl Ledger {
    /// The first half of a guard, for an asynchronous tool or a guard of your own: derives the
    /// facts, signs, authorizes and dispatches. Run the tool on these very `args`, and then settle.
    pub fn begin_tool(&self, call: &ToolCall) -> Result<Permit, Denied> {
        Permit::new(self, at_once(self.session().begin_tool(call)))
    }

    /// Records the denial of a call that could not even be made, as when its look-up failed.
    /// Only a ledger in observe mode gives a permit.
    pub fn refuse(&self, error: Error) -> Result<Permit, Denied> {
        Permit::new(self, at_once(self.session().refuse(error)))
    }

    /// What becomes of a call whose tool failed: it is held, unless it cannot have done anything.
    pub fn outcome_of_failure(
        &self,
        action: &str,
        mapping: &Mapping,
        nothing_happened: bool,
    ) -> Outcome {
        let policy = self.known_policy();
        match mapping.outcome_of_failure(nothing_happened) {
            Outcome::Held => policy.mapping(action).unwrap_or(mapping).outcome_of_failure(false),
            released => released,
        }
    }
}

impl Session<'_> {
    pub async fn begin_tool(self, call: &ToolCall<'_>) -> Decision {
        let audience = self.ledger.audience();
        let decision = self.decide(&|_, policy| call.sign(audience, policy), Then::Dispatch).await;
        if let (None, Some(subject)) = (call.mandate, &self.ledger.observed_as)
            && let Ok((facts, state)) = call.derive(&self.ledger.known_policy())
        {
            let (action, purpose) = (call.action.into(), call.attempt.purpose.map(Text::from));
            let seen = ObservedCall {
                subject: subject.clone(),
                audience: audience.into(),
                action,
                purpose,
                facts,
                state,
            };
            // Observing blocks nothing, not even for its own failure.
            self.run(&seen).await.ok();
        }
        decision
    }

    /// Settles a call by how its tool ended. A cost that cannot be read is unknown, and never free.
    pub async fn finish(
        self,
        id: ReservationId,
        ending: Result<(Outcome, Usage), Error>,
    ) -> Result<(), Error> {
        let settled = match ending {
            Ok((outcome, usage)) => {
                self.run(&self.ledger.settlement(id, outcome, usage)).await.map(drop)
            }
            Err(error) => Err(error),
        };
        if settled
            .as_ref()
            .is_err_and(|error| !error.reason_codes().contains(&Reason::LedgerUnavailable))
        {
            self.run(&self.ledger.settlement(id, Outcome::Held, Usage::new())).await.ok();
        }
        if self.ledger.is_observing() { Ok(()) } else { settled }
    }

    pub async fn refuse(self, error: Error) -> Decision {
        self.decide(&|_, _| Err(error.clone()), Then::Wait).await
    }
}
