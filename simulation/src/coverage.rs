//! What a run has reached. One that passes without reaching much has shown nothing.

use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::fmt;

/// Each goal must be reached at least once in so many operations.
const SELDOM: u64 = 4000;

/// A step with its answer, or something that happened on the way.
const GOALS: &[(&str, &[&str])] = &[
    ("issue", &["yes"]),
    ("delegate", &["yes", "ALLOCATION_EXCEEDS_REMAINING"]),
    ("share", &["yes"]),
    ("allocate", &["yes"]),
    ("renew", &["yes"]),
    ("approve", &["yes"]),
    ("revoke", &["yes"]),
    ("suspend", &["yes"]),
    ("resume", &["yes"]),
    ("begin", &["yes"]),
    ("authorize", &["yes", "PROOF_EXPIRED", "AUDIENCE_NOT_ALLOWED", "REPLAY"]),
    ("authorize", &["IDEMPOTENCY_CONFLICT", "ALREADY_EXECUTED", "OUTCOME_UNKNOWN"]),
    ("authorize", &["REVOKED", "SUSPENDED", "EXPIRED", "NOT_YET_ACTIVE"]),
    ("authorize", &["BUDGET_EXCEEDED", "USES_EXHAUSTED", "QUOTA_EXCEEDED", "APPROVAL_REQUIRED"]),
    ("allow", &["the same reservation", "approved", "a replacement worker"]),
    ("dispatch", &["yes", "DECISION_EXPIRED", "INVALID_TRANSITION", "AUDIENCE_NOT_ALLOWED"]),
    ("dispatch", &["REQUEST_MISMATCH", "REVOKED", "SUSPENDED", "OUTCOME_UNKNOWN"]),
    ("cancel", &["yes", "INVALID_TRANSITION"]),
    ("settle", &["yes", "INVALID_TRANSITION", "AUDIENCE_NOT_ALLOWED"]),
    ("reconcile", &["yes"]),
    ("outcome", &["held", "released", "for less", "overrun"]),
    ("several transactions", &["authorize", "allocate", "revoke"]),
    ("lapse", &["reservation", "allocation"]),
    ("fault", &["failed before its commit", "answer lost", "an effect went unheard"]),
    ("fault", &["crash between steps", "crash in a transaction", "crash in a later transaction"]),
    ("fault", &["crash before the tool", "clock ahead", "clock back"]),
];

/// How often each thing happened.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coverage(BTreeMap<(&'static str, &'static str), u64>);

impl Coverage {
    pub(crate) fn count(&mut self, kind: &'static str, what: &'static str) {
        *self.0.entry((kind, what)).or_default() += 1;
    }

    /// Fails if a run of so many operations seldom reached one of its goals.
    pub fn check(&self, operations: u64) -> Result<()> {
        let goals = GOALS.iter().flat_map(|(kind, all)| all.iter().map(|what| (*kind, *what)));
        let missed: Vec<_> =
            goals.filter(|goal| *self.0.get(goal).unwrap_or(&0) < operations / SELDOM).collect();
        ensure!(missed.is_empty(), "reached less than once in {SELDOM} operations: {missed:?}");
        Ok(())
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|((kind, what), n)| writeln!(f, "{n:>10}  {kind}: {what}"))
    }
}
