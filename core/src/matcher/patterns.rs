//! A list of patterns of one kind, of which a string must match one.

use super::Verdict;
use crate::json::{self, Value};
use crate::{Error, Text, limits, text::quoted};
use alloc::{format, sync::Arc, vec, vec::Vec};
use serde::{Serialize, Serializer};

pub(crate) trait Pattern: Sized {
    /// A string as this kind of pattern reads it.
    type Subject<'a>;
    /// What a pattern looks like, to follow "is not".
    const FORM: &'static str;

    fn parse(text: &str) -> Option<Self>;
    fn subject(text: &str) -> Option<Self::Subject<'_>>;
    fn test(&self, subject: &Self::Subject<'_>) -> Verdict;
    /// Whether this matches all that `other` does.
    fn covers(&self, other: &Self) -> bool;

    /// The same list, in which whatever several patterns cover together is covered by one.
    fn merged(patterns: Vec<Self>) -> Vec<Self> {
        patterns
    }
}

#[derive(Debug)]
pub(crate) struct Patterns<P>(Arc<(Vec<Text>, Vec<P>)>);

impl<P: Pattern> Patterns<P> {
    /// Reads a list, or one pattern by itself.
    pub fn read(value: &Value) -> Result<Self, Error> {
        let one = |value: &Value| {
            let text = value.text()?;
            let fault = || Error::malformed(format!("{} is not {}", quoted(text), P::FORM));
            Ok((Text::from(text), P::parse(text).ok_or_else(fault)?))
        };
        let (texts, parsed) = match value {
            Value::Array(many) if many.len() > limits::PATTERNS => {
                return Err(Error::past_limit(limits::PATTERNS, "patterns"));
            }
            Value::Array(_) => json::list(value, one)?,
            _ => vec![one(value)?],
        }
        .into_iter()
        .unzip();
        Ok(Patterns(Arc::new((texts, P::merged(parsed)))))
    }

    pub fn texts(&self) -> &[Text] {
        &self.0.0
    }

    pub fn test(&self, text: &str) -> Verdict {
        let (subject, mut verdict) = (P::subject(text)?, Some(false));
        for pattern in &self.0.1 {
            match pattern.test(&subject) {
                Some(true) => return Some(true),
                Some(false) => {}
                None => verdict = None,
            }
        }
        verdict
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.1.iter().all(|ours| other.0.1.iter().any(|theirs| theirs.covers(ours)))
    }
}

impl<P> Clone for Patterns<P> {
    fn clone(&self) -> Self {
        Patterns(self.0.clone())
    }
}

impl<P> PartialEq for Patterns<P> {
    fn eq(&self, other: &Self) -> bool {
        self.0.0 == other.0.0
    }
}

impl<P> Serialize for Patterns<P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.0.serialize(serializer)
    }
}
