//! A guard puts a gate in front of one tool, in the agent's own process.

mod deadline;
mod error;
mod obligations;

pub use error::GuardError;

use crate::json::{self, Value};
use crate::{
    Amount, Attempt, BusinessState, Denied, Effect, Error, Facts, Ledger, Mandate, Mapping, Permit,
    RequestStatus, ReservationId, ToolCall, Usage,
};
use obligations::Handlers;
use serde::{Serialize, de::DeserializeOwned};
use std::any::type_name;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

const APPROVAL_POLL: Duration = Duration::from_millis(200);

type Shared<A, T> = Box<dyn Fn(&A) -> T + Send + Sync>;
type Tool<A, T, E> = Arc<dyn Fn(A, Run) -> Result<T, E> + Send + Sync>;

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
    state: Option<Shared<A, BusinessState>>,
    release_on: Shared<E, bool>,
    final_amount: Shared<T, Option<Amount>>,
    final_usage: Shared<T, Usage>,
    patience: Duration,
    handlers: Handlers<A, T, E>,
}

/// What a tool is told about its own call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Give this to the provider as an idempotency key, and it can be asked later what happened.
    pub reservation: ReservationId,
}

impl Ledger {
    /// Guards `tool` as `action`. Unless the policy's catalog maps it, give it a [`Guard::mapping`]
    /// or [`Guard::facts`] if mandates limit what it touches or costs.
    pub fn guard<A, T, E>(
        &self,
        action: &str,
        tool: impl Fn(A, Run) -> Result<T, E> + Send + Sync + 'static,
    ) -> Guard<A, T, E> {
        Guard {
            ledger: self.clone(),
            action: action.into(),
            tool: Arc::new(tool),
            mapping: Mapping::default(),
            look_up: None,
            state: None,
            release_on: Box::new(|_| false),
            final_amount: Box::new(|_| None),
            final_usage: Box::new(|_| Usage::new()),
            patience: Duration::ZERO,
            handlers: Handlers::new(),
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
        let look_up =
            move |args: &A| look_up(args).map_err(|_| Error::look_up_failed(type_name::<F>()));
        Guard { look_up: Some(Box::new(look_up)), ..self }
    }

    /// Looks live attributes up, on a thread of its own. If that fails or outlasts `timeout`, policy
    /// chooses between denial and review.
    pub fn state<F>(
        self,
        timeout: Duration,
        look_up: impl Fn(&A) -> Result<BusinessState, F> + Send + Sync + 'static,
    ) -> Self
    where
        A: Clone + Send + 'static,
    {
        let look_up = Arc::new(look_up);
        let state = move |args: &A| {
            let (look_up, args) = (look_up.clone(), args.clone());
            let found =
                deadline::within(timeout, move || look_up(&args).map_err(|_| type_name::<F>()));
            found.and_then(|found| found).unwrap_or_else(BusinessState::failed)
        };
        Guard { state: Some(Box::new(state)), ..self }
    }

    /// Names the errors which mean that nothing happened, so that their calls are released.
    pub fn release_on(self, nothing_happened: impl Fn(&E) -> bool + Send + Sync + 'static) -> Self {
        Guard { release_on: Box::new(nothing_happened), ..self }
    }

    /// Takes the amount to commit from the tool's result.
    pub fn final_amount(self, amount: impl Fn(&T) -> Amount + Send + Sync + 'static) -> Self {
        Guard { final_amount: Box::new(move |result| Some(amount(result))), ..self }
    }

    /// Takes what the call really took from named meters from the tool's result.
    pub fn final_usage(self, usage: impl Fn(&T) -> Usage + Send + Sync + 'static) -> Self {
        Guard { final_usage: Box::new(usage), ..self }
    }

    /// Has a call that needs approval wait this long for it.
    pub fn wait_for_approval(self, patience: Duration) -> Self {
        Guard { patience, ..self }
    }

    /// Makes one call as the holder of `mandate`.
    pub fn call<'m>(
        &self,
        mandate: impl Into<Option<&'m Mandate>>,
        args: A,
    ) -> Result<T, GuardError<T, E>> {
        self.call_with(mandate, args, Attempt::default())
    }

    /// [`Guard::call`] with a purpose, an idempotency key or approvals.
    pub fn call_with<'m>(
        &self,
        mandate: impl Into<Option<&'m Mandate>>,
        args: A,
        attempt: Attempt,
    ) -> Result<T, GuardError<T, E>> {
        let text = json::to_text(&args);
        let (args, permit) = match text.as_deref().map_err(Error::clone).and_then(read_back) {
            Ok((args, value)) => {
                let permit = self.begin_patiently(mandate.into(), &args, &value, attempt);
                (args, permit)
            }
            Err(error) => (args, self.ledger.refuse(error.under("args"))),
        };
        self.run(args, permit.map_err(GuardError::Denied)?)
    }

    fn begin_patiently(
        &self,
        mandate: Option<&Mandate>,
        args: &A,
        value: &Value,
        attempt: Attempt,
    ) -> Result<Permit, Denied> {
        let (mut outcome, mut since) = (self.begin(mandate, args, value, attempt), None);
        while let Err(denied) = &outcome
            && let (Effect::ApprovalRequired, Some(digest)) = (denied.effect, denied.input_digest)
            && let left =
                self.patience.saturating_sub(since.get_or_insert_with(Instant::now).elapsed())
            && !left.is_zero()
        {
            thread::sleep(left.min(APPROVAL_POLL));
            // Approvals that come with the attempt are not in the request, so the last try is made anyway.
            if left <= APPROVAL_POLL
                || !self
                    .ledger
                    .approval_request(digest)
                    .is_ok_and(|it| it.status == RequestStatus::Pending)
            {
                outcome = self.begin(mandate, args, value, attempt);
            }
        }
        outcome
    }

    fn begin(
        &self,
        mandate: Option<&Mandate>,
        args: &A,
        value: &Value,
        attempt: Attempt,
    ) -> Result<Permit, Denied> {
        let mut call = ToolCall::new(mandate, &self.action, &self.mapping, value);
        (call.attempt, call.handles) = (attempt, self.handlers.kinds());
        // A look-up may cost or reveal something, so it is not run for a call that cannot be made.
        if mandate.is_some() || self.ledger.is_observing() {
            match self.look_up.as_ref().map(|look_up| look_up(args)).transpose() {
                Ok(facts) => call.looked_up = facts,
                Err(error) => return self.ledger.refuse(error),
            }
            call.state = self.state.as_ref().map(|state| state(args)).unwrap_or_default();
        }
        self.ledger.begin_tool(&call)
    }

    /// If a settlement after a failure fails too, the call stays dispatched, and the first error matters more.
    fn run(&self, args: A, permit: Permit) -> Result<T, GuardError<T, E>> {
        let (reservation, obligations) = (permit.reservation(), permit.obligations().to_vec());
        let unmet = |ran, error| GuardError::Obligation { ran, reservation, error };
        let failed = |nothing_happened| {
            self.ledger.outcome_of_failure(&self.action, &self.mapping, nothing_happened)
        };
        if let Err(error) = self.handlers.before(&obligations, &args) {
            permit.release().ok();
            return Err(unmet(false, error));
        }
        let result = match self.handlers.run(&obligations, &self.tool, args, Run { reservation }) {
            Ok(Ok(result)) => result,
            Ok(Err(error)) => {
                permit.settle(failed((self.release_on)(&error))).ok();
                return Err(GuardError::Tool(error));
            }
            Err(error) => {
                permit.settle(failed(false)).ok();
                return Err(unmet(true, error));
            }
        };
        let settled = permit.commit_with((self.final_amount)(&result), (self.final_usage)(&result));
        let result =
            self.handlers.after(&obligations, result).map_err(|error| unmet(true, error))?;
        match settled {
            Ok(()) => Ok(result),
            Err(error) => Err(GuardError::Unsettled { result, reservation, error }),
        }
    }
}

/// The tool gets the arguments back from the text that is signed, so that a field which serde leaves
/// out or changes cannot reach it unchecked.
fn read_back<A: DeserializeOwned>(text: &str) -> Result<(A, Value<'_>), Error> {
    let unreadable = |_| {
        Error::malformed("do not read back from their own JSON, as with a float that is not finite")
    };
    Ok((serde_json::from_str(text).map_err(unreadable)?, Value::parse(text.as_bytes())?))
}
