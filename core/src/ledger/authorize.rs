//! The decision on one call. Stages 1 and 2 are behind it: see [`VerifiedCall`].

use super::capacity::{self, Unit};
use super::refusals::{self, Ring};
use super::reservation::{self, Move};
use super::{EventKind, Halt, Operation, Query, Reservation, State, Transaction};
use super::{account, approvals, nonces, retries, standing, trust};
use crate::approval::Approval;
use crate::{
    Decision, DecisionId, Error, Issue, Reason, ReservationId, Time, VerifiedCall, limits, scope,
    text::quoted,
};
use alloc::{format, sync::Arc, vec::Vec};

/// Decides a call and, if it is allowed, reserves its cost.
pub struct Authorize {
    /// The call, or why it failed stage 1 or 2.
    pub call: Result<VerifiedCall, Error>,
    /// The gate's own audience.
    pub audience: Arc<str>,
}

impl Operation for Authorize {
    type Output = Decision;

    fn plan(&self, queries: &mut Vec<Query>) {
        let Ok(call) = &self.call else { return };
        trust::plan(call.chain(), queries);
        nonces::plan(call, queries);
        retries::plan(call, queries);
        standing::plan(call.chain(), queries);
        account::plan(call.chain(), queries);
        approvals::plan(call, queries);
    }

    /// The first stage that fails ends the decision, with all of its failures.
    fn decide(&self, transaction: &mut Transaction) -> Result<Decision, Halt> {
        let call = match &self.call {
            Ok(call) => call,
            Err(error) => {
                return refusals::record(transaction, Ring::Unproven, None, error.clone());
            }
        };
        if let Err(error) = prove(transaction, call, &self.audience)? {
            return refusals::record(transaction, Ring::Unproven, Some(call), error);
        }

        let mut retry = Vec::new();
        let waiting = retries::check(transaction, call, &mut retry)?; // stage 6
        let mut authority = check_authority(transaction, call)?; // stage 7
        let ended =
            authority.iter().any(|issue| matches!(issue.reason, Reason::Revoked | Reason::Expired));
        if let Some(waiting) = &waiting {
            approvals::check_still_stand(transaction, waiting, &mut authority)?;
        }
        let authorized = Error::if_any(retry).and(Error::if_any(authority));
        if ended && let Err(error) = authorized {
            return refusals::record(transaction, Ring::Ended, Some(call), error);
        }

        nonces::use_up(transaction, call);
        account::open(transaction, call.chain())?;
        let id = DecisionId::new(transaction.now(), transaction.context.random[0]);
        let admitted = match (authorized, waiting) {
            (Err(error), _) => Err(error),
            (Ok(()), Some(waiting)) => Ok((waiting.id, waiting.expires_at)),
            (Ok(()), None) => admit(transaction, call, id)?, // stages 9 and 10
        };
        let decision = match admitted {
            Ok((reservation, expires_at)) => Decision::allowing(id, call, reservation, expires_at),
            Err(error) => Decision::refusing(id, Some(call), error, transaction.now()),
        };
        transaction.log(EventKind::Decided {
            decision: decision.clone(),
            call: Some(call.summary().clone()),
        });
        Ok(decision)
    }
}

/// [`Authorize`] and, on an allow, dispatch, in one transaction. This is for a gate that runs the
/// tool at once, on the very call that it had decided.
pub struct Begin(pub Authorize);

impl Operation for Begin {
    type Output = Decision;

    fn plan(&self, queries: &mut Vec<Query>) {
        self.0.plan(queries);
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<Decision, Halt> {
        let decision = self.0.decide(transaction)?;
        if let Some(id) = decision.reservation {
            reservation::make(transaction, id, Move::Dispatch)?;
        }
        Ok(decision)
    }
}

/// Stages 3 to 5: whether a holder that this ledger answers to has made this call, here and now.
fn prove(
    transaction: &Transaction,
    call: &VerifiedCall,
    audience: &str,
) -> Result<Result<(), Error>, Halt> {
    let trusted = Error::if_any(trust::check_root(transaction, call.chain())?);
    if let Err(error) = trusted.and_then(|()| call.chain().check_narrowing()) {
        return Ok(Err(error));
    }

    let (signed_for, mut issues) = (&call.summary().audience, Vec::new());
    nonces::check(transaction, call, &mut issues)?;
    if signed_for == audience {
        scope::check_audience(call.chain(), signed_for, &mut issues);
    } else {
        let message = format!(
            "the proof is for the gate {}, and this is {}",
            quoted(signed_for),
            quoted(audience)
        );
        issues.push(
            Issue::new(Reason::AudienceNotAllowed, message).code("wrong_gate").at("proof.audience"),
        );
    }
    if let Some(field) = call.unsigned_field {
        issues.push(
            Issue::new(Reason::RequestMismatch, "is not what the proof signs: sign the exact call")
                .at(field),
        );
    }
    Ok(Error::if_any(issues))
}

fn check_authority(transaction: &Transaction, call: &VerifiedCall) -> Result<Vec<Issue>, Halt> {
    let (chain, mut issues) = (call.chain(), Vec::new());
    standing::check(transaction, chain, &mut issues)?;
    trust::check_subjects(transaction, chain, &mut issues)?;
    scope::check_unexpired(chain, transaction.now(), &mut issues);
    scope::check_started(chain, transaction.now(), &mut issues);
    scope::check(chain, call.summary(), &mut issues);
    Ok(issues)
}

fn admit(
    transaction: &mut Transaction,
    call: &VerifiedCall,
    decision: DecisionId,
) -> Result<Result<(ReservationId, Time), Error>, Halt> {
    let mut issues = check_capacity(transaction, call)?;
    if !issues.is_empty() {
        transaction.require_caught_up()?;
    }
    let approvals = if issues.is_empty() {
        approvals::check(transaction, call, &mut issues)?
    } else {
        Vec::new()
    };
    match Error::if_any(issues) {
        Ok(()) => reserve(transaction, call, &approvals, decision).map(Ok),
        Err(error) => Ok(Err(error)),
    }
}

fn check_capacity(transaction: &Transaction, call: &VerifiedCall) -> Result<Vec<Issue>, Halt> {
    let (chain, mut issues) = (call.chain(), Vec::new());
    for (unit, reason, noun) in [
        (Unit::Budget, Reason::BudgetExceeded, "budget"),
        (Unit::Uses, Reason::UsesExhausted, "uses"),
    ] {
        let wanted = unit.of_call(call.summary().facts.cost());
        capacity::shortfalls(transaction, &chain.leaf().accounts, unit, wanted, |short| {
            let predicate =
                format!("has {} of its {noun} left, and the call needs {wanted}", short.available);
            let issue =
                scope::issue_of(&chain.links()[short.index], reason, unit.path(), predicate);
            issues.push(issue.beyond(short.available, wanted));
        })?;
    }
    Ok(issues)
}

fn reserve(
    transaction: &mut Transaction,
    call: &VerifiedCall,
    approvals: &[Approval],
    decision: DecisionId,
) -> Result<(ReservationId, Time), Halt> {
    let now = transaction.now();
    let id = ReservationId::new(now, transaction.context.random[1]);
    let links = call.chain().links().iter().map(|link| link.authority().expires_at);
    let ends = links.chain(approvals.iter().map(|approval| approval.expires_at));
    let expires_at = ends.fold(now.plus(limits::DECISION_SECONDS), Time::min);

    approvals::use_up(transaction, approvals, id);
    retries::bind(transaction, call, id);
    let reservation = Reservation {
        id,
        state: State::Reserved,
        released_by: None,
        committed: None,
        call: call.summary().clone(),
        decision,
        reserved_at: now,
        expires_at,
        approvers: approvals.iter().map(|approval| approval.approver).collect(),
        repeatable: call.repeatable,
        accounts: call.chain().leaf().accounts.clone(),
    };
    reservation::open(transaction, reservation).map(|()| (id, expires_at))
}
