//! Stage 10: enough people have approved this exact call, and no other call has used their word.

use super::record::Stored;
use super::{Halt, List, Query, Reservation, Transaction, nonces, standing};
use crate::approval::Approval;
use crate::{Issue, Reason, ReservationId, VerifiedCall, scope};
use alloc::{format, string::String, vec::Vec};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UsedApproval {
    reservation: ReservationId,
}

pub(super) fn plan(call: &VerifiedCall, queries: &mut Vec<Query>) {
    for approval in &call.approvals {
        queries.push(Query::Record(UsedApproval::key(approval.id)));
        standing::plan_key(approval.approver, queries);
    }
}

/// Returns the approvals that count towards a rule.
pub(super) fn check(
    transaction: &Transaction,
    call: &VerifiedCall,
    issues: &mut Vec<Issue>,
) -> Result<Vec<Approval>, Halt> {
    let summary = call.summary();
    let (mut sound, mut ignored) = (Vec::new(), String::new());
    for (index, approval) in call.approvals.iter().enumerate() {
        match flaw(transaction, call, approval)? {
            None => sound.push((*approval, false)),
            Some(flaw) => ignored += &format!("; approvals[{index}] {flaw}"),
        }
    }
    for link in call.chain().links() {
        let rules = link.link().terms.constraints.approval.iter();
        for rule in rules.filter(|rule| rule.covers(&summary.action, summary.facts.cost())) {
            // Counting the approvers and not the approvals makes each of them count once.
            let given = rule
                .approvers
                .iter()
                .filter(|key| sound.iter().any(|(approval, _)| approval.approver == **key))
                .count();
            if (given as u64) < rule.required {
                let predicate = format!(
                    "needs {} of its approvers to approve this call, and has {given}{ignored}",
                    rule.required
                );
                issues.push(
                    scope::issue_of(
                        link,
                        Reason::ApprovalRequired,
                        "constraints.approval",
                        predicate,
                    )
                    .beyond(rule, given),
                );
            }
            sound.iter_mut().for_each(|(approval, counts)| {
                *counts |= rule.approvers.contains(&approval.approver)
            });
        }
    }
    Ok(sound.into_iter().filter_map(|(approval, counts)| counts.then_some(approval)).collect())
}

/// None of those who approved a reserved call has been revoked or suspended since.
pub(super) fn check_still_stand(
    transaction: &Transaction,
    reserved: &Reservation,
    issues: &mut Vec<Issue>,
) -> Result<(), Halt> {
    for approver in &reserved.approvers {
        if let Some((reason, words)) = standing::of(transaction, (*approver).into())?.stop() {
            issues.push(
                Issue::new(reason, format!("the approver {approver} {words}")).at("approvals"),
            );
        }
    }
    Ok(())
}

fn flaw(
    transaction: &Transaction,
    call: &VerifiedCall,
    approval: &Approval,
) -> Result<Option<&'static str>, Halt> {
    Ok(if approval.approves != call.summary().input_digest {
        Some("is for another call")
    } else if approval.expires_at <= transaction.now()
        || nonces::may_be_forgotten(transaction, approval.expires_at)?
    {
        Some("has expired")
    } else if !call.chain().leaf().authority().has_approver(&approval.approver) {
        Some("is by a key that no rule names")
    } else if call.chain().is_held_by(&approval.approver) {
        Some("is by a holder in the chain")
    } else if !standing::of(transaction, approval.approver.into())?.is_clear() {
        Some("is by a revoked or suspended key")
    } else if transaction.get::<UsedApproval>(approval.id)?.is_some() {
        Some("has been used")
    } else {
        None
    })
}

pub(super) fn use_up(
    transaction: &mut Transaction,
    approvals: &[Approval],
    reservation: ReservationId,
) {
    for approval in approvals {
        transaction.put(approval.id, UsedApproval { reservation });
        transaction.list(List::Forgettable, approval.expires_at, UsedApproval::key(approval.id));
    }
}
