//! Effective authority: what a link states, over what it inherits.

use super::{ApprovalRule, Bound, DelegateOnly, Members, Name, Quota, Resource, Set, Terms};
use crate::{Amount, ArgumentLimits, Matchers, Text, Time};
use alloc::vec::Vec;
use serde::Serialize;

/// All that a link allows, with nothing left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Authority {
    /// The first second at which it is active.
    pub not_before: Time,
    /// The first second at which it no longer is.
    pub expires_at: Time,
    /// What may be done.
    pub actions: Set,
    /// Exceptions to `"any"` actions: delegate-only ones that were not passed down by name.
    pub withheld_actions: Members<Name>,
    /// Those of `actions` that this holder may only pass on.
    pub delegate_only: Option<DelegateOnly>,
    /// What it may be done to.
    pub resources: Set<Resource>,
    /// With whom.
    pub counterparties: Set,
    /// What for.
    pub purposes: Set,
    /// At which gates.
    pub audiences: Set,
    /// Where goods or data may be sent.
    pub destinations: Set,
    /// The unit of every amount.
    pub currency: Option<Text>,
    /// The most that the link's whole subtree may spend.
    pub max_budget: Bound<Amount>,
    /// The highest price of one unit.
    pub max_unit_price: Bound<Amount>,
    /// The most calls that the link's whole subtree may make.
    pub max_uses: Bound<u64>,
    /// How many links may still follow.
    pub max_delegation_depth: u64,
    /// The approval rules of this link and of all above it.
    pub approval: Vec<ApprovalRule>,
    /// What the arguments of some actions must match.
    pub args: ArgumentLimits,
    /// What the attributes of every call must match.
    pub attributes: Matchers,
    /// The quotas of this link and of all above it.
    pub quotas: Vec<Quota>,
}

impl Authority {
    /// What a root has of the fields that it omits.
    pub(crate) fn root_defaults(ledger: &str) -> Authority {
        Authority {
            not_before: Time::default(),
            expires_at: Time::default(),
            actions: Set::nothing(),
            withheld_actions: Members::default(),
            delegate_only: None,
            resources: Set::nothing(),
            counterparties: Set::nothing(),
            purposes: Set::nothing(),
            audiences: Bound::Only(Members::new([ledger.into()])),
            destinations: Set::nothing(),
            currency: None,
            max_budget: Bound::Only(Amount::ZERO),
            max_unit_price: Bound::Any,
            max_uses: Bound::Any,
            max_delegation_depth: 0,
            approval: Vec::new(),
            args: ArgumentLimits::default(),
            attributes: Matchers::default(),
            quotas: Vec::new(),
        }
    }

    /// What a child has of the fields that it omits.
    pub(crate) fn inheritance(&self) -> Authority {
        let mut passed = self.clone();
        passed.max_delegation_depth = self.max_delegation_depth.saturating_sub(1);
        match (passed.delegate_only.take(), &self.actions) {
            (None, _) => {}
            (Some(marked), Bound::Only(actions)) => {
                let unmarked =
                    actions.as_slice().iter().filter(|action| !marked.actions.contains(action));
                passed.actions = Bound::Only(Members::new(unmarked.cloned()));
            }
            (Some(marked), Bound::Any) => {
                let withheld =
                    self.withheld_actions.as_slice().iter().chain(marked.actions.as_slice());
                passed.withheld_actions = Members::new(withheld.cloned());
            }
        }
        passed
    }

    /// Replaces each inherited field that `terms` states. Whether it may is a question for narrowing.
    pub(crate) fn stating(mut self, terms: &Terms) -> Authority {
        fn state<T: Clone>(field: &mut T, stated: &Option<T>) {
            if let Some(stated) = stated {
                field.clone_from(stated);
            }
        }
        let constraints = &terms.constraints;
        state(&mut self.not_before, &terms.not_before);
        state(&mut self.expires_at, &terms.expires_at);
        state(&mut self.actions, &terms.actions);
        state(&mut self.resources, &terms.resources);
        state(&mut self.counterparties, &terms.counterparties);
        state(&mut self.purposes, &terms.purposes);
        state(&mut self.audiences, &terms.audiences);
        state(&mut self.destinations, &constraints.destinations);
        state(&mut self.max_budget, &constraints.max_budget);
        state(&mut self.max_unit_price, &constraints.max_unit_price);
        state(&mut self.max_uses, &constraints.max_uses);
        state(&mut self.max_delegation_depth, &constraints.max_delegation_depth);
        self.currency = constraints.currency.clone().or(self.currency);
        self.delegate_only.clone_from(&terms.delegate_only);
        self.approval.extend_from_slice(&constraints.approval);
        self.args = constraints.args.inheriting(&self.args);
        self.attributes = constraints.attributes.inheriting(&self.attributes);
        self.quotas.extend_from_slice(&constraints.quotas);
        if self.actions != Bound::Any {
            self.withheld_actions = Members::default();
        }
        self
    }
}
