//! A guard puts a gate in front of one tool, in the agent's own process.

use crate::json::Value;
use crate::{
    Amount, Denied, Error, Facts, Intent, Ledger, Mandate, Mapping, Permit, Reason, ReservationId,
    VerifiedCall,
};
use serde::{Serialize, de::DeserializeOwned};
use std::fmt;

type Shared<A, T> = Box<dyn Fn(&A) -> T + Send + Sync>;
type Tool<A, T, E> = Box<dyn Fn(A, Run) -> Result<T, E> + Send + Sync>;

/// A tool that runs only when a mandate allows the exact call. It signs, authorizes, dispatches,
/// runs and settles.
///
/// This stops a misled model. Against hostile code, the gate belongs with the tool's credentials.
pub struct Guard<A, T, E> {
    ledger: Ledger,
    action: String,
    tool: Tool<A, T, E>,
    mapping: Mapping,
    look_up: Option<Shared<A, Result<Facts, Error>>>,
    release_on: Shared<E, bool>,
    final_amount: Shared<T, Option<Amount>>,
}

/// What a tool is told about its own call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Give this to the provider as an idempotency key, and it can be asked later what happened.
    pub reservation: ReservationId,
}

/// What may go with one call besides its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attempt<'a> {
    /// What the call is for, if the mandate has several purposes.
    pub purpose: Option<&'a str>,
    /// Names this attempt, so that a retry of it cannot run twice.
    pub idempotency_key: Option<&'a str>,
    /// Approvals of the `input_digest` that an earlier denial gave.
    pub approvals: &'a [String],
}

/// Why a guarded call has no plain result.
#[derive(Debug)]
pub enum GuardError<T, E> {
    /// The tool did not run.
    Denied(Denied),
    /// The tool failed. The call is held, unless the guard knows that nothing happened.
    Tool(E),
    /// The tool succeeded and the ledger could not be told. The call stays dispatched: do not repeat it.
    Unsettled {
        /// The tool's result.
        result: T,
        /// What to settle, once the ledger is back.
        reservation: ReservationId,
        /// What went wrong.
        error: Error,
    },
}

impl Ledger {
    /// Guards `tool` as `action`. Give it a [`Guard::mapping`] or [`Guard::facts`] if mandates limit
    /// what it touches or costs.
    pub fn guard<A, T, E>(
        &self,
        action: &str,
        tool: impl Fn(A, Run) -> Result<T, E> + Send + Sync + 'static,
    ) -> Guard<A, T, E> {
        Guard {
            ledger: self.clone(),
            action: action.into(),
            tool: Box::new(tool),
            mapping: Mapping::default(),
            look_up: None,
            release_on: Box::new(|_| false),
            final_amount: Box::new(|_| None),
        }
    }
}

impl<A: Serialize + DeserializeOwned, T, E> Guard<A, T, E> {
    /// Derives facts by templates over the arguments.
    pub fn mapping(self, mapping: Mapping) -> Self {
        Guard { mapping, ..self }
    }

    /// Looks facts up in a system of record. If that fails, the call is denied as `STATE_UNKNOWN`.
    /// Only the error's type is recorded, since its text may quote the arguments.
    pub fn facts<F>(
        self,
        look_up: impl Fn(&A) -> Result<Facts, F> + Send + Sync + 'static,
    ) -> Self {
        let look_up = move |args: &A| {
            look_up(args).map_err(|_| Error::look_up_failed(std::any::type_name::<F>()))
        };
        Guard { look_up: Some(Box::new(look_up)), ..self }
    }

    /// Names the errors which mean that nothing happened, so that their calls are released.
    pub fn release_on(self, nothing_happened: impl Fn(&E) -> bool + Send + Sync + 'static) -> Self {
        Guard { release_on: Box::new(nothing_happened), ..self }
    }

    /// Takes the amount to commit from the tool's result.
    pub fn final_amount(self, amount: impl Fn(&T) -> Amount + Send + Sync + 'static) -> Self {
        Guard { final_amount: Box::new(move |result| Some(amount(result))), ..self }
    }

    /// Makes one call as the holder of `mandate`.
    pub fn call(&self, mandate: &Mandate, args: A) -> Result<T, GuardError<T, E>> {
        self.call_with(mandate, args, Attempt::default())
    }

    /// [`Guard::call`] with a purpose, an idempotency key or approvals.
    pub fn call_with(
        &self,
        mandate: &Mandate,
        args: A,
        attempt: Attempt,
    ) -> Result<T, GuardError<T, E>> {
        let (args, permit) = self.begin(mandate, &args, attempt).map_err(GuardError::Denied)?;
        let reservation = permit.reservation();
        match (self.tool)(args, Run { reservation }) {
            Ok(result) => match permit.commit((self.final_amount)(&result)) {
                Ok(_) => Ok(result),
                Err(error) => Err(GuardError::Unsettled { result, reservation, error }),
            },
            Err(error) => {
                // If this fails, the call stays dispatched, and the tool's error matters more.
                permit.settle(self.mapping.outcome_of_failure((self.release_on)(&error))).ok();
                Err(GuardError::Tool(error))
            }
        }
    }

    fn begin(&self, mandate: &Mandate, args: &A, attempt: Attempt) -> Result<(A, Permit), Denied> {
        let text = crate::json::to_text(args);
        let checked = text.as_ref().map_err(Error::clone).and_then(|text| {
            // The tool gets the arguments back from the text that is signed, so that a field which
            // serde leaves out or changes cannot reach it unchecked.
            let unreadable = |_| {
                Error::malformed(
                    "do not read back from their own JSON, as with a float that is not finite",
                )
            };
            Ok((
                serde_json::from_str::<A>(text).map_err(unreadable)?,
                Value::parse(text.as_bytes())?,
            ))
        });
        let (args, value) = checked.map_err(|error| self.ledger.refuse(error.under("args")))?;
        let looked_up = self
            .look_up
            .as_ref()
            .map(|look_up| look_up(&args))
            .transpose()
            .map_err(|error| self.ledger.refuse(error))?;
        let permit = self.ledger.begin_tool(
            Some(mandate),
            &self.action,
            &self.mapping,
            &value,
            looked_up,
            attempt,
        )?;
        Ok((args, permit))
    }
}

impl Ledger {
    /// The first half of a guard, for an asynchronous tool or a guard of your own: derives the
    /// facts, signs, authorizes and dispatches. Run the tool on these very `args`, and then settle.
    pub fn begin_tool(
        &self,
        mandate: Option<&Mandate>,
        action: &str,
        mapping: &Mapping,
        args: &Value,
        looked_up: Option<Facts>,
        attempt: Attempt,
    ) -> Result<Permit, Denied> {
        self.begin_verified(self.sign_tool_call(mandate, action, mapping, args, looked_up, attempt))
    }

    pub(crate) fn sign_tool_call(
        &self,
        mandate: Option<&Mandate>,
        action: &str,
        mapping: &Mapping,
        args: &Value,
        looked_up: Option<Facts>,
        attempt: Attempt,
    ) -> Result<VerifiedCall, Error> {
        let no_mandate =
            || Error::new(Reason::MandateMissing, "a guarded tool was called with no mandate");
        let mandate = mandate.ok_or_else(no_mandate)?;
        let Attempt { purpose, idempotency_key, approvals } = attempt;
        let intent =
            Intent { action, args, audience: Some(self.audience()), purpose, idempotency_key };
        let mut call = mandate.call(intent, mapping.facts(args, looked_up)?)?;
        (call.approvals, call.repeatable) = (approvals.to_vec(), mapping.is_repeatable());
        call.verify(mandate.links())
    }

    /// Records the denial of a call that could not even be made, as when its look-up failed.
    pub fn refuse(&self, error: Error) -> Denied {
        Denied::new(self.authorize_verified(Err(error)))
    }
}

impl<T, E: fmt::Display> fmt::Display for GuardError<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            GuardError::Denied(denied) => denied.fmt(f),
            GuardError::Tool(error) => error.fmt(f),
            GuardError::Unsettled { reservation, .. } => {
                write!(f, "the call ran but is not settled, so do not repeat it ({reservation})")
            }
        }
    }
}

impl<T: fmt::Debug, E: std::error::Error> std::error::Error for GuardError<T, E> {}
