//! What a bundle's rules make of one call. This needs no ledger, so past calls can be judged again.

use super::catalog::Tool;
use super::condition::Truth;
use super::rule::{Rule, RuleEffect};
use super::{Bundle, Obligation, Risk};
use crate::ledger::Need;
use crate::mandate::Quorum;
use crate::{
    Agent, BusinessState, CallSummary, Decision, Effect, Error, Facts, Issue, Matchers, Reason,
    Text, text::quoted,
};
use alloc::{format, vec::Vec};
use serde::Serialize;

/// All that a rule can ask about.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub action: &'a str,
    pub purpose: Option<&'a str>,
    pub facts: &'a Facts,
    pub state: &'a BusinessState,
    pub principal: &'a str,
    pub agent: Option<&'a Agent>,
    pub agents_above: &'a [Agent],
}

impl<'a> Situation<'a> {
    pub fn new(call: &'a CallSummary, decision: &'a Decision) -> Self {
        Situation {
            action: &call.action,
            purpose: call.purpose.as_deref(),
            facts: &call.facts,
            state: &call.state,
            principal: &call.sponsor,
            agent: decision.agent.as_ref(),
            agents_above: &decision.agents_above,
        }
    }
}

#[derive(Default)]
pub(crate) struct Verdict {
    pub issues: Vec<Issue>,
    pub needs: Vec<Need>,
    pub obligations: Vec<Obligation>,
    /// Whether a rule applies only because it could not be evaluated.
    pub(super) is_guessed: bool,
}

/// What policy alone does to a call.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PolicyOutcome {
    /// `allow` means only that policy does not stand in the way.
    pub effect: Effect,
    /// The rules that deny the call, or else ask for approval.
    pub rules: Vec<Text>,
    /// Whose approval it needs.
    pub approvals: Vec<Quorum>,
    /// What the gate must do.
    pub obligations: Vec<Obligation>,
}

impl Verdict {
    /// With no bundle, nobody is named to review a call whose look-up failed.
    pub fn of(bundle: Option<&Bundle>, situation: &Situation) -> Verdict {
        let mut verdict = Verdict::default();
        let tool = bundle.and_then(|bundle| bundle.tools.get(situation.action));
        let risk = tool.map_or(Risk::Critical, |tool| tool.risk);
        match (situation.state.failure(), bundle.and_then(|it| it.class(risk).review.as_ref())) {
            (None, _) => {}
            (Some(failure), None) => verdict.issues.push(failure),
            (Some(_), Some(reviewers)) => verdict
                .needs
                .push(Need::of_policy(format!("risk.{risk}.on_unknown_state"), reviewers)),
        }
        let Some(bundle) = bundle else { return verdict };
        if tool.is_none() && bundle.require.catalog {
            let message = format!("{} is not in the policy's catalog", quoted(situation.action));
            let issue = Issue::new(Reason::PolicyDenied, message).code("not_in_catalog");
            verdict.issues.push(issue.at("require.catalog"));
        }

        for rule in bundle.rules_for(tool) {
            let truth = rule.applies(situation);
            verdict.is_guessed |= truth == Truth::Unknown;
            match (&rule.effect, truth) {
                // The failed look-up has been answered above, by a denial or by a review.
                (_, Truth::No) | (RuleEffect::Deny, Truth::Pending) => {}
                (RuleEffect::Deny, _) => verdict.issues.push(denial(&rule.name, truth)),
                (RuleEffect::RequireApproval(quorum), _) => {
                    verdict.needs.push(Need::of_policy(format!("rules.{}", rule.name), quorum))
                }
                (RuleEffect::Oblige(obligations), _) => {
                    for obligation in obligations {
                        if !verdict.obligations.contains(obligation) {
                            verdict.obligations.push(obligation.clone());
                        }
                    }
                }
            }
        }
        verdict
    }

    pub(super) fn refusing(error: Error) -> Verdict {
        Verdict { issues: error.into_issues(), ..Verdict::default() }
    }

    pub(super) fn outcome(self) -> PolicyOutcome {
        let name = |path: &str| Text::from(path.strip_prefix("rules.").unwrap_or(path));
        if !self.issues.is_empty() {
            let rules = self.issues.iter().map(|issue| name(&issue.path)).collect();
            let (approvals, obligations) = Default::default();
            return PolicyOutcome { effect: Effect::Deny, rules, approvals, obligations };
        }
        PolicyOutcome {
            effect: if self.needs.is_empty() { Effect::Allow } else { Effect::ApprovalRequired },
            rules: self.needs.iter().map(|need| name(&need.path)).collect(),
            approvals: self.needs.into_iter().map(|need| need.quorum).collect(),
            obligations: self.obligations,
        }
    }
}

impl Bundle {
    fn rules_for<'b>(&'b self, tool: Option<&'b Tool>) -> impl Iterator<Item = &'b Rule> {
        let (named, risk) = tool.map_or((&[][..], Risk::Critical), |tool| (&tool.rules, tool.risk));
        named.iter().chain(&self.class_rules[risk as usize]).map(|index| &self.rules[*index])
    }

    /// All that the rules for an action ask of attributes.
    pub(crate) fn attribute_matchers(
        &self,
        action: &str,
    ) -> impl Iterator<Item = &Matchers> + use<'_> {
        self.rules_for(self.tools.get(action)).flat_map(Rule::attribute_matchers)
    }
}

impl PolicyOutcome {
    /// The names and the order of rules do not matter.
    pub(super) fn is_like(&self, other: &PolicyOutcome) -> bool {
        fn same<T: PartialEq>(a: &[T], b: &[T]) -> bool {
            a.iter().all(|item| b.contains(item)) && b.iter().all(|item| a.contains(item))
        }
        self.effect == other.effect
            && same(&self.approvals, &other.approvals)
            && same(&self.obligations, &other.obligations)
    }
}

fn denial(rule: &str, truth: Truth) -> Issue {
    let (code, words) = match truth {
        Truth::Yes => ("rule", "denies this call"),
        _ => (
            "rule_not_evaluated",
            "needs a fact or attribute that is missing or unreadable, so it denies this call: have the gate supply it",
        ),
    };
    Issue::new(Reason::PolicyDenied, format!("the rule {} {words}", quoted(rule)))
        .code(code)
        .at(format!("rules.{rule}"))
}
