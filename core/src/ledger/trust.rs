//! Who a ledger is, which keys may sign its roots, and which keys may use a name.

use super::record::Stored;
use super::standing;
use super::{EventKind, Halt, List, Operation, Query, Scan, Target, Transaction};
use crate::{Digest, Error, Issue, PublicKey, Reason, Time, VerifiedChain, scope, text::quoted};
use alloc::{format, string::String, vec::Vec};
use serde::{Deserialize, Serialize};

/// The id of a new ledger. A root names it, so no other ledger can give its budget a second life.
pub fn ledger_id(random: [u8; 16]) -> String {
    format!("ledger-{}", const_hex::encode(&random[..8]))
}

/// A chosen id, for tests. No real ledger has one like it.
pub fn test_ledger_id(id: &str) -> Result<String, Error> {
    if !id.starts_with("test-") {
        return Err(Error::malformed("a test ledger's id must start with \"test-\"").under("id"));
    }
    Ok(id.into())
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Identity {
    id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TrustedRoot {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Agent {
    subject: String,
    keys: Vec<PublicKey>,
}

/// Makes an empty store into the ledger of the context, trusting these keys.
pub struct Create(pub Vec<PublicKey>);

impl Operation for Create {
    type Output = ();

    fn decide(&self, transaction: &mut Transaction) -> Result<(), Halt> {
        if transaction.get::<Identity>(())?.is_some() {
            return Err(Error::new(
                Reason::AlreadyExists,
                "there is already a ledger here: open it instead",
            )
            .into());
        }
        let id = String::from(transaction.context.ledger);
        transaction.put((), Identity { id: id.clone() });
        transaction.log(EventKind::Created { ledger: id });
        transaction.each(&self.0, |transaction, key| {
            SetTrust { key: *key, trusted: true }.decide(transaction)
        })
    }
}

/// Reads a ledger's id.
pub struct Identify;

impl Operation for Identify {
    type Output = String;

    fn writes(&self) -> bool {
        false
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<String, Halt> {
        let missing = || Error::new(Reason::LedgerUnavailable, "no ledger has been created here");
        Ok(transaction.get::<Identity>(())?.ok_or_else(missing)?.id.clone())
    }
}

/// Lets a key sign roots, or stops every chain whose root it signed until it is trusted again.
pub struct SetTrust {
    /// The key.
    pub key: PublicKey,
    /// Whether to add or to remove it.
    pub trusted: bool,
}

impl Operation for SetTrust {
    type Output = ();

    fn decide(&self, transaction: &mut Transaction) -> Result<(), Halt> {
        let SetTrust { key, trusted } = *self;
        match (transaction.get::<TrustedRoot>(key)?.is_some(), trusted) {
            (true, true) => return Ok(()),
            (false, false) => {
                return Err(
                    Error::new(Reason::NotFound, format!("{key} is not a trusted root")).into()
                );
            }
            (false, true) => {
                standing::of(transaction, Target::Key(key))?.check_not_revoked(Target::Key(key))?;
                transaction.put(key, TrustedRoot {});
                transaction.list(List::TrustedRoots, Time(0), TrustedRoot::key(key));
            }
            (true, false) => {
                transaction.delete(TrustedRoot::key(key));
                transaction.unlist(List::TrustedRoots, Time(0), TrustedRoot::key(key));
            }
        }
        transaction.log(EventKind::TrustChanged { key, trusted });
        Ok(())
    }
}

/// Lists the keys that may sign roots.
pub struct ListRoots;

impl Operation for ListRoots {
    type Output = Vec<PublicKey>;

    fn writes(&self) -> bool {
        false
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<Vec<PublicKey>, Halt> {
        Ok(transaction
            .scan(Scan::all(List::TrustedRoots))?
            .iter()
            .map(|entry| PublicKey(entry.key.bytes()))
            .collect())
    }
}

/// Reserves a subject for certain keys, in place of any that it had.
pub struct RegisterAgent {
    /// The name.
    pub subject: String,
    /// The only keys that a link with this subject may have.
    pub keys: Vec<PublicKey>,
}

impl Operation for RegisterAgent {
    type Output = ();

    fn decide(&self, transaction: &mut Transaction) -> Result<(), Halt> {
        let (subject, keys) = (&self.subject, &self.keys);
        transaction.put(
            Digest::of(subject.as_bytes()),
            Agent { subject: subject.clone(), keys: keys.clone() },
        );
        transaction
            .log(EventKind::AgentRegistered { subject: subject.clone(), keys: keys.clone() });
        Ok(())
    }
}

pub(super) fn plan(chain: &VerifiedChain, queries: &mut Vec<Query>) {
    queries.extend([Identity::key(()), TrustedRoot::key(chain.root().signer())].map(Query::Record));
    queries.extend(chain.links().iter().map(|link| Query::Record(Agent::key(link.subject_digest))));
}

/// Stage 3.
pub(super) fn check_root(
    transaction: &Transaction,
    chain: &VerifiedChain,
) -> Result<Vec<Issue>, Halt> {
    let (root, ours, mut issues) = (chain.root(), transaction.context.ledger, Vec::new());
    // A store that was emptied and made anew must not give the old ledger's budgets a second life.
    if transaction.get::<Identity>(())?.is_none_or(|identity| identity.id != ours) {
        return Err(Error::new(
            Reason::LedgerUnavailable,
            format!("the store no longer holds {ours}: open it again"),
        )
        .into());
    }
    if transaction.get::<TrustedRoot>(root.signer())?.is_none() {
        let message = format!(
            "the root is signed by {}, which is not among this ledger's trusted roots",
            root.signer()
        );
        issues.push(Issue::new(Reason::RootUntrusted, message).at("kid").of(root.id()));
    }
    if chain.ledger() != ours {
        let message = format!(
            "the root was issued for the ledger {}, and this is {ours}",
            quoted(chain.ledger())
        );
        issues.push(Issue::new(Reason::LedgerMismatch, message).at("ledger").of(root.id()));
    }
    Ok(issues)
}

/// Part of stage 7: no link uses a registered name with another key.
pub(super) fn check_subjects(
    transaction: &Transaction,
    chain: &VerifiedChain,
    issues: &mut Vec<Issue>,
) -> Result<(), Halt> {
    for link in chain.links() {
        let key = link.link().proof_key;
        if transaction
            .get::<Agent>(link.subject_digest)?
            .is_some_and(|agent| !agent.keys.contains(&key))
        {
            issues.push(scope::issue_of(
                link,
                Reason::SubjectMismatch,
                "subject",
                format!("is not registered to {key}"),
            ));
        }
    }
    Ok(())
}
