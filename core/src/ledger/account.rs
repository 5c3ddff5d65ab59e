//! How a mandate becomes known to a ledger, and gets its account.

use super::capacity::Account;
use super::record::Stored;
use super::{EventKind, Halt, List, Query, Transaction};
use crate::{AccountId, MandateId, PublicKey, Text, Time, VerifiedChain};
use alloc::{sync::Arc, vec::Vec};
use serde::{Deserialize, Serialize};

/// What the ledger keeps of a mandate. It never changes; all that does is in the account.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct KnownMandate {
    pub id: MandateId,
    /// From the root's account down to this mandate's own. Never empty.
    pub accounts: Arc<[AccountId]>,
    pub parent: Option<MandateId>,
    pub subject: Arc<str>,
    pub sponsor: Arc<str>,
    pub signer: PublicKey,
    pub proof_key: PublicKey,
    pub currency: Option<Text>,
    pub not_before: Time,
    pub expires_at: Time,
    pub link: Arc<str>,
}

impl KnownMandate {
    pub fn account(&self) -> AccountId {
        self.accounts.last().copied().unwrap_or(AccountId(self.id.0))
    }
}

pub(super) fn plan(chain: &VerifiedChain, queries: &mut Vec<Query>) {
    queries.extend(chain.links().iter().map(|link| Query::Record(Account::key(link.account()))));
}

/// Opens an account for each link that has none.
pub(super) fn open(transaction: &mut Transaction, chain: &VerifiedChain) -> Result<(), Halt> {
    // An account's ancestors are opened no later than it is, so the search stops at the first one.
    let mut first = chain.links().len();
    while first > 0 && transaction.get::<Account>(chain.links()[first - 1].account())?.is_none() {
        first -= 1;
    }
    let now = transaction.now();
    for (index, link) in chain.links().iter().enumerate().skip(first) {
        let (authority, key) = (link.authority(), KnownMandate::key(link.id()));
        let parent = chain.links()[..index].last();
        let mandate = KnownMandate {
            id: link.id(),
            accounts: link.accounts.clone(),
            parent: parent.map(|parent| parent.id()),
            subject: link.link().subject.clone(),
            sponsor: link.sponsor.clone(),
            signer: link.signer(),
            proof_key: link.link().proof_key,
            currency: authority.currency.clone(),
            not_before: authority.not_before,
            expires_at: authority.expires_at,
            link: chain.text()[link.span.clone()].into(),
        };
        transaction.list(
            parent.map_or(List::Roots, |parent| List::Children(parent.account())),
            now,
            key,
        );
        transaction.list(List::UnderKey(mandate.proof_key), now, key);
        if parent.is_none() {
            transaction.list(List::UnderKey(mandate.signer), now, key);
        }
        transaction
            .log(EventKind::MandateSeen { mandate: mandate.id, subject: mandate.subject.clone() });
        transaction.put(link.account(), Account::new(authority));
        transaction.put(link.id(), mandate);
    }
    Ok(())
}
