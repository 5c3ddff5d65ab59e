//! Globs whose one wildcard is `*`. Only these match in linear time and compare exactly.

use super::{Verdict, patterns::Pattern};
use crate::Text;
use memchr::memmem;

#[derive(Debug)]
pub(super) struct Glob(Text);

impl Pattern for Glob {
    type Subject<'a> = &'a str;
    const FORM: &'static str =
        "a glob: the only wildcard is \"*\", so leave out \"?\", \"[\" and \"{\"";

    fn parse(text: &str) -> Option<Glob> {
        (!text.contains(['?', '[', '{'])).then(|| Glob(text.into()))
    }

    fn subject(text: &str) -> Option<&str> {
        Some(text)
    }

    fn test(&self, text: &&str) -> Verdict {
        Some(self.matches(text))
    }

    /// No literal part has a `*`, so only a `*` of ours can match one of theirs.
    fn covers(&self, other: &Glob) -> bool {
        self.matches(&other.0)
    }
}

impl Glob {
    fn matches(&self, text: &str) -> bool {
        let Some((first, rest)) = self.0.split_once('*') else { return self.0 == text };
        let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
        let between = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
        // The earliest place for each part leaves the most for those after it.
        between
            .and_then(|between| {
                middle.split('*').try_fold(between.as_bytes(), |rest, part| {
                    memmem::find(rest, part.as_bytes()).map(|at| &rest[at + part.len()..])
                })
            })
            .is_some()
    }
}
