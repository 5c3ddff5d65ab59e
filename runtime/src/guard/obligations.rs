//! A guard's handlers for obligations. A call whose obligation has none is denied before it runs.

use super::{Guard, Run, Tool, deadline};
use crate::json::{self, Value};
use crate::{Error, Obligation, Reason, Text};
use serde::{Serialize, de::DeserializeOwned};
use std::{any::type_name, time::Duration};

type Before<A> = Box<dyn Fn(&Obligation, &A) -> Result<(), Error> + Send + Sync>;
type After<T> = Box<dyn Fn(&Obligation, T) -> Result<T, Error> + Send + Sync>;
type Timed<A, T, E> = fn(Duration, Tool<A, T, E>, A, Run) -> Result<Result<T, E>, &'static str>;

pub(super) struct Handlers<A, T, E> {
    kinds: Vec<Text>,
    before: Vec<(Text, Before<A>)>,
    after: Vec<(Text, After<T>)>,
    timed: Option<Timed<A, T, E>>,
}

impl<A, T, E> Guard<A, T, E> {
    /// Handles one type of obligation before the tool runs. If `handler` fails, the tool does not.
    pub fn before<F>(
        mut self,
        kind: &str,
        handler: impl Fn(&Obligation, &A) -> Result<(), F> + Send + Sync + 'static,
    ) -> Self {
        let handler = move |it: &Obligation, args: &A| {
            handler(it, args).map_err(|_| unmet(it.kind(), type_name::<F>()))
        };
        self.handlers.before.push((kind.into(), Box::new(handler)));
        self.handling(kind)
    }

    /// Handles one type of obligation on the tool's result. If `handler` fails, the result is withheld.
    pub fn after<F>(
        mut self,
        kind: &str,
        handler: impl Fn(&Obligation, T) -> Result<T, F> + Send + Sync + 'static,
    ) -> Self {
        let handler = move |it: &Obligation, result| {
            handler(it, result).map_err(|_| unmet(it.kind(), type_name::<F>()))
        };
        self.handlers.after.push((kind.into(), Box::new(handler)));
        self.handling(kind)
    }

    /// Handles `redact`. A field that it may set to null must be an `Option` in a typed result.
    pub fn redacting(self) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        self.after(Obligation::REDACT, |obligation, result| {
            let text = json::to_text(&obligation.redact(&Value::of(&result)?)?)?;
            serde_json::from_str(&text).map_err(|_| Error::malformed("cannot be null"))
        })
    }

    /// Handles `time_limit`, by running such a call on a thread of its own. One that outlasts its
    /// limit is left to end by itself, and is held.
    pub fn time_limited(mut self) -> Self
    where
        A: Send + 'static,
        T: Send + 'static,
        E: Send + 'static,
    {
        self.handlers.timed =
            Some(|limit, tool, args, run| deadline::within(limit, move || tool(args, run)));
        self.handling(Obligation::TIME_LIMIT)
    }

    fn handling(mut self, kind: &str) -> Self {
        self.handlers.kinds.push(kind.into());
        self
    }
}

impl<A, T, E> Handlers<A, T, E> {
    pub fn new() -> Self {
        Handlers { kinds: Vec::new(), before: Vec::new(), after: Vec::new(), timed: None }
    }

    pub fn kinds(&self) -> &[Text] {
        &self.kinds
    }

    pub fn before(&self, obligations: &[Obligation], args: &A) -> Result<(), Error> {
        paired(obligations, &self.before).try_for_each(|(it, handler)| handler(it, args))
    }

    pub fn after(&self, obligations: &[Obligation], result: T) -> Result<T, Error> {
        paired(obligations, &self.after)
            .try_fold(result, |result, (it, handler)| handler(it, result))
    }

    pub fn run(
        &self,
        obligations: &[Obligation],
        tool: &Tool<A, T, E>,
        args: A,
        run: Run,
    ) -> Result<Result<T, E>, Error> {
        match (self.timed, obligations.iter().filter_map(Obligation::time_limit).min()) {
            (Some(timed), Some(limit)) => timed(limit, tool.clone(), args, run)
                .map_err(|why| unmet(Obligation::TIME_LIMIT, why)),
            _ => Ok(tool(args, run)),
        }
    }
}

fn paired<'a, H>(
    obligations: &'a [Obligation],
    handlers: &'a [(Text, H)],
) -> impl Iterator<Item = (&'a Obligation, &'a H)> {
    obligations.iter().flat_map(move |obligation| {
        let own = handlers.iter().filter(|(kind, _)| kind == obligation.kind());
        own.map(move |(_, handler)| (obligation, handler))
    })
}

/// Only the type of a handler's error is kept, since its text may quote the result.
fn unmet(kind: &str, why: &str) -> Error {
    Error::new(Reason::ObligationFailed, format!("the obligation {kind:?} failed ({why})"))
}
