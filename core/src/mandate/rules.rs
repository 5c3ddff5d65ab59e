//! The two terms that name other keys: who an action is passed to, and who must approve it.

use super::{Bound, Members, Name, Set};
use crate::json::{self, Dialect, Fields, Value};
use crate::{Amount, Error, PublicKey};
use alloc::{format, sync::Arc};
use serde::Serialize;

/// Actions that a link's holder may pass on but not call.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DelegateOnly {
    /// Some of the actions that the same link lists.
    pub actions: Members<Name>,
    /// The keys that may receive and call them.
    pub to: Bound<Arc<[PublicKey]>>,
}

impl DelegateOnly {
    pub(crate) fn admits(&self, key: &PublicKey) -> bool {
        self.to.only().is_none_or(|keys| keys.contains(key))
    }

    pub(super) fn read(value: &Value) -> Result<Self, Error> {
        let mut fields = Fields::of(value)?;
        let actions = fields.required("actions", Members::read);
        let to = fields.required("to", |to| Bound::read(to, distinct_keys));
        fields.finish(|| Some(DelegateOnly { actions: actions?, to: to? }))
    }
}

/// Calls that need people's signatures as well as the holder's.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ApprovalRule {
    /// The actions that the rule covers.
    pub actions: Set,
    /// It covers only amounts greater than this; without it, every call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub above: Option<Amount>,
    /// Who may approve.
    pub approvers: Arc<[PublicKey]>,
    /// How many of them must.
    pub required: u64,
}

impl ApprovalRule {
    pub(crate) fn covers(&self, action: &str, amount: Amount) -> bool {
        self.actions.contains(action) && self.above.is_none_or(|threshold| amount > threshold)
    }

    pub(super) fn read(value: &Value, dialect: Dialect) -> Result<Self, Error> {
        let mut fields = Fields::of(value)?;
        let actions = fields.required("actions", Set::read_set);
        let above = fields.optional("above", |above| Amount::read(above, dialect));
        let approvers = fields.required("approvers", distinct_keys);
        let required =
            fields.required("required", |required| match (required.count()?, &approvers) {
                (required, Some(keys)) if !(1..=keys.len() as u64).contains(&required) => {
                    Err(Error::malformed(format!(
                        "must be at least 1, and no more than the {} distinct approvers",
                        keys.len()
                    )))
                }
                (required, _) => Ok(required),
            });
        fields.finish(|| {
            Some(ApprovalRule {
                actions: actions?,
                above,
                approvers: approvers?,
                required: required?,
            })
        })
    }
}

fn distinct_keys(value: &Value) -> Result<Arc<[PublicKey]>, Error> {
    let mut keys = json::list(value, Value::parsed)?;
    keys.sort_unstable();
    keys.dedup();
    Ok(keys.into())
}
