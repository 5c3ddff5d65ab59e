//! The cases that a bundle carries: calls, and what its author expects policy to make of them.

use super::catalog::false_as_null;
use super::{Bundle, PolicyOutcome, Situation, Verdict};
use crate::json::{self, Dialect, Fields, Value};
use crate::{Agent, BusinessState, Effect, Error, Facts, Issue, Reason, Text, text::quoted};
use alloc::{format, string::String, vec::Vec};
use serde::Serialize;

#[derive(Debug)]
pub(super) struct Case {
    pub name: Text,
    pub action: Text,
    args: Option<Value<'static>>,
    facts: Facts,
    purpose: Option<Text>,
    state: BusinessState,
    principal: Text,
    agent: Option<Agent>,
    expect: Effect,
    /// One that must be among those that deny or ask for approval.
    rule: Option<Text>,
    obligations: Option<Vec<Text>>,
}

/// How a bundle did on its cases.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseResults {
    /// Whether all of them passed.
    pub passed: bool,
    /// Each one.
    pub cases: Vec<CaseResult>,
}

/// How a bundle did on one case.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseResult {
    /// The case's name.
    pub name: Text,
    /// What policy made of it.
    pub outcome: PolicyOutcome,
    /// How that differs from what was expected, if it does.
    pub failure: Option<String>,
}

impl Bundle {
    /// Runs the bundle's cases.
    pub fn test(&self) -> CaseResults {
        let run = |case: &Case| {
            let verdict = case.judge(Some(self));
            // A call that cannot be mapped is denied too, and must not pass for one that a rule denies.
            let unmapped = verdict.as_ref().err().map(|error| format!("cannot be mapped: {error}"));
            let outcome = verdict.unwrap_or_else(Verdict::refusing).outcome();
            CaseResult {
                name: case.name.clone(),
                failure: unmapped.or_else(|| case.failure(&outcome)),
                outcome,
            }
        };
        let cases: Vec<_> = self.cases.iter().map(run).collect();
        CaseResults { passed: cases.iter().all(|case| case.failure.is_none()), cases }
    }
}

impl CaseResults {
    /// Fails with each case that did.
    pub fn check(&self) -> Result<(), Error> {
        let failures = self.cases.iter().enumerate().filter_map(|(index, case)| {
            let message = format!("{} {}", quoted(&case.name), case.failure.as_ref()?);
            Some(Issue::new(Reason::PolicyCasesFail, message).at(format!("cases[{index}]")))
        });
        Error::if_any(failures.collect())
    }
}

impl Case {
    pub fn read(value: &Value) -> Result<Case, Error> {
        let mut fields = Fields::of(value)?;
        let name = fields.required("name", Value::name);
        let action = fields.required("action", Value::name);
        let args = fields.optional("args", |args| Ok(args.borrowed().into_owned()));
        let facts =
            fields.optional("facts", |facts| Facts::read(&false_as_null(facts)?, Dialect::Draft));
        let purpose = fields.optional("purpose", Value::name);
        let state = fields.optional("state", BusinessState::read);
        let principal = fields.optional("principal", Value::name);
        let id = fields.optional("agent", Value::name);
        let version = fields.optional("agent_version", Value::name);
        if fields.has("agent_version") && !fields.has("agent") {
            fields.missing("agent");
        }
        let expect = fields.required("expect", |expect| {
            let (effects, name) =
                ([Effect::Allow, Effect::Deny, Effect::ApprovalRequired], expect.text()?);
            let effect = effects.into_iter().find(|effect| effect.as_str() == name);
            effect.ok_or_else(|| Error::malformed("must be allow, deny or approval_required"))
        });
        let rule = fields.optional("rule", Value::name);
        let obligations = fields.optional("obligations", |types| json::list(types, Value::name));
        fields.finish(|| {
            Some(Case {
                name: name?,
                action: action?,
                args,
                facts: facts.unwrap_or_default(),
                purpose,
                state: state.unwrap_or_default(),
                principal: principal.unwrap_or_default(),
                agent: id.map(|id| Agent { id, version }),
                expect: expect?,
                rule,
                obligations,
            })
        })
    }

    pub fn verdict(&self, bundle: Option<&Bundle>) -> Verdict {
        self.judge(bundle).unwrap_or_else(Verdict::refusing)
    }

    fn judge(&self, bundle: Option<&Bundle>) -> Result<Verdict, Error> {
        let (mut facts, mut state) = (self.facts.clone(), self.state.clone());
        if let (Some(args), Some(bundle)) = (&self.args, bundle)
            && let Some(mapping) = bundle.mapping(&self.action)
        {
            facts = facts.or(mapping.facts(args, None)?);
            bundle.apply_catalog(&self.action, args, &facts, &mut state)?;
        }
        let situation = Situation {
            action: &self.action,
            purpose: self.purpose.as_deref(),
            facts: &facts,
            state: &state,
            principal: &self.principal,
            agent: self.agent.as_ref(),
            agents_above: &[],
        };
        Ok(Verdict::of(bundle, &situation))
    }

    fn failure(&self, outcome: &PolicyOutcome) -> Option<String> {
        let (got, by) = (outcome.effect.as_str(), outcome.rules.join(", "));
        let kinds: Vec<&str> = outcome.obligations.iter().map(|it| it.kind()).collect();
        let differ = |expected: &&Vec<Text>| {
            !expected.iter().all(|kind| kinds.contains(&kind.as_str()))
                || !kinds.iter().all(|kind| expected.iter().any(|it| it == kind))
        };
        if outcome.effect != self.expect {
            let by = if by.is_empty() { by } else { format!(" by {by}") };
            Some(format!("expects {}, and gets {got}{by}", self.expect.as_str()))
        } else if let Some(rule) = self.rule.as_ref().filter(|rule| !outcome.rules.contains(rule)) {
            Some(format!("expects the rule {}, and gets [{by}]", quoted(rule)))
        } else {
            let expected = self.obligations.as_ref().filter(differ)?.join(", ");
            Some(format!("expects the obligations [{expected}], and gets [{}]", kinds.join(", ")))
        }
    }
}
