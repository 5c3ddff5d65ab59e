//! A chain of links. [`Chain`] has sound form; only its signatures make a [`VerifiedChain`].

use crate::jws::{Header, Signed};
use crate::mandate::{self, Authority, Link, Origin};
use crate::{
    AccountId, Digest, Error, Issue, MandateId, PublicKey, Reason, limits, narrowing, proof,
};
use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};
use arrayvec::ArrayVec;
use ed25519_dalek::VerifyingKey;
use serde::{Serialize, Serializer, ser::SerializeStruct};

/// Links that were verified before, found by their exact text.
///
/// A link names its parent by digest, so its text fixes all that is above it. What was worked out
/// for it therefore holds in every chain that it connects to. Nothing here depends on time or state.
pub trait LinkCache {
    /// The link with exactly this text.
    fn get(&self, text: &str) -> Option<Arc<VerifiedLink>>;
}

/// Knows no link.
pub struct NoCache;

impl LinkCache for NoCache {
    fn get(&self, _: &str) -> Option<Arc<VerifiedLink>> {
        None
    }
}

/// A chain that has passed stage 1.
pub struct Chain<'a>(Vec<Parsed<'a>>);

enum Parsed<'a> {
    Known(Arc<VerifiedLink>),
    New(Box<NewLink<'a>>),
}

struct NewLink<'a> {
    text: &'a str,
    id: MandateId,
    signed: Signed<'a>,
    link: Link,
    holder: Option<VerifyingKey>,
}

impl<'a> Chain<'a> {
    /// Reads links joined by `~`, root first.
    pub fn parse(text: &'a str, cache: &dyn LinkCache) -> Result<Self, Error> {
        if text.len() > limits::CHAIN_BYTES {
            return Err(Error::past_limit(limits::CHAIN_BYTES, "bytes for a chain"));
        }
        let (mut links, mut issues, mut start) = (Vec::with_capacity(4), Vec::new(), 0);
        let mut ends = memchr::memchr_iter(b'~', text.as_bytes()).chain([text.len()]);
        let within_limit: ArrayVec<usize, { limits::LINKS }> =
            ends.by_ref().take(limits::LINKS).collect();
        if ends.next().is_some() {
            return Err(Error::past_limit(limits::LINKS, "links"));
        }
        for (index, &end) in within_limit.iter().enumerate() {
            match Parsed::new(&text[start..end], cache) {
                Ok(link) => links.push(link),
                Err(error) => issues.extend(error.under_index(index).into_issues()),
            }
            start = end + 1;
        }
        Error::if_any(issues).map(|()| Chain(links))
    }

    /// Stage 2: every signature is valid, and every link is signed by its parent's holder.
    pub fn verify(self) -> Result<VerifiedChain, Error> {
        let mut issues = Vec::new();
        let mut above: Option<&Parsed> = None;
        for link in &self.0 {
            issues.extend(link.break_from(above));
            if let Parsed::New(new) = link {
                let forgery = new.signed.forgery(above.and_then(Parsed::holder));
                issues.extend(forgery.map(|issue| issue.at("signature").of(new.id)));
            }
            above = Some(link);
        }
        Error::if_any(issues)?;

        let fresh = self.0.iter().any(|link| matches!(link, Parsed::New(_)));
        let mut links: Vec<Arc<VerifiedLink>> = Vec::with_capacity(self.0.len());
        for link in self.0 {
            links.push(match link {
                Parsed::Known(known) => known,
                Parsed::New(new) => Arc::new(VerifiedLink::new(*new, links.last())?),
            });
        }
        Ok(VerifiedChain { links, fresh })
    }

    /// The header that this chain's proofs are likely to have.
    pub(crate) fn proof_header(&self) -> Option<&Header> {
        match self.0.last()? {
            Parsed::Known(leaf) => Some(&leaf.proof_header),
            Parsed::New(_) => None,
        }
    }

    pub(crate) fn leaf(&self) -> Option<(MandateId, PublicKey)> {
        self.0.last().map(|leaf| (leaf.id(), leaf.link().proof_key))
    }
}

impl<'a> Parsed<'a> {
    fn new(text: &'a str, cache: &dyn LinkCache) -> Result<Self, Error> {
        if let Some(known) = cache.get(text) {
            return Ok(Parsed::Known(known));
        }
        let (signed, link) =
            Signed::open(text, mandate::TYP, None, |fields, _, _| Link::read(fields))?;
        let (id, holder) = (MandateId(signed.id()), link.proof_key.decompress());
        Ok(Parsed::New(Box::new(NewLink { text, id, signed, link, holder })))
    }

    fn id(&self) -> MandateId {
        match self {
            Parsed::Known(known) => known.id,
            Parsed::New(new) => new.id,
        }
    }

    fn link(&self) -> &Link {
        match self {
            Parsed::Known(known) => &known.link,
            Parsed::New(new) => &new.link,
        }
    }

    fn signer(&self) -> PublicKey {
        match self {
            Parsed::Known(known) => known.signer,
            Parsed::New(new) => new.signed.signer,
        }
    }

    fn holder(&self) -> Option<&VerifyingKey> {
        match self {
            Parsed::Known(known) => known.holder.as_ref(),
            Parsed::New(new) => new.holder.as_ref(),
        }
    }

    /// Why this link does not hang from `above`, if it does not.
    fn break_from(&self, above: Option<&Parsed>) -> Option<Issue> {
        let (path, message) = match (&self.link().origin, above) {
            (Origin::Root { .. }, None) => return None,
            (Origin::Root { .. }, Some(_)) => {
                ("parent", "a root can only be the first link".into())
            }
            (Origin::Child { .. }, None) => ("parent", "the chain must start with its root".into()),
            (Origin::Child { parent }, Some(above)) if *parent != above.id() => {
                ("parent", format!("names {parent}, but the link before it is {}", above.id()))
            }
            (Origin::Child { .. }, Some(above)) if self.signer() != above.link().proof_key => {
                ("kid", format!("is signed by {}, who does not hold its parent", self.signer()))
            }
            (Origin::Child { .. }, Some(_)) => return None,
        };
        Some(Issue::new(Reason::ChainBroken, message).at(path).of(self.id()))
    }
}

/// A link whose signature, and whose connection to its root, have been verified.
#[derive(Debug)]
pub struct VerifiedLink {
    text: Arc<str>,
    id: MandateId,
    account: AccountId,
    signer: PublicKey,
    link: Link,
    authority: Authority,
    widenings: Vec<Issue>,
    chain_bytes: usize,
    pub(crate) sponsor: Arc<str>,
    pub(crate) ledger: Arc<str>,
    pub(crate) holder: Option<VerifyingKey>,
    pub(crate) subject_digest: Digest,
    proof_header: Header,
    /// The ids from the root down to this link, and their accounts.
    pub(crate) lineage: Arc<[MandateId]>,
    pub(crate) accounts: Arc<[AccountId]>,
}

impl VerifiedLink {
    fn new(new: NewLink, parent: Option<&Arc<Self>>) -> Result<Self, Error> {
        let NewLink { text, id, signed, link, holder } = new;
        let (inherited, sponsor, ledger) = match (&link.origin, parent) {
            (_, Some(parent)) => (parent.authority.inheritance(), &parent.sponsor, &parent.ledger),
            (Origin::Root { sponsor, ledger }, None) => {
                (Authority::root_defaults(ledger), sponsor, ledger)
            }
            (Origin::Child { .. }, None) => {
                return Err(Error::new(Reason::ChainBroken, "the chain has no root"));
            }
        };
        let authority = inherited.stating(&link.terms);
        let widenings = parent.map_or(Vec::new(), |parent| {
            narrowing::widenings(&parent.authority, &link, &authority)
        });
        let (lineage, accounts) =
            parent.map_or((&[][..], &[][..]), |parent| (&parent.lineage, &parent.accounts));
        let account = AccountId(id.0);
        Ok(VerifiedLink {
            text: text.into(),
            id,
            account,
            signer: signed.signer,
            authority,
            widenings: widenings.into_iter().map(|issue| issue.of(id)).collect(),
            chain_bytes: text.len() + parent.map_or(0, |parent| parent.chain_bytes + 1),
            sponsor: sponsor.clone(),
            ledger: ledger.clone(),
            holder,
            subject_digest: Digest::of(link.subject.as_bytes()),
            proof_header: Header::new(proof::TYP, link.proof_key),
            lineage: lineage.iter().copied().chain([id]).collect(),
            accounts: accounts.iter().copied().chain([account]).collect(),
            link,
        })
    }

    /// The compact JWS.
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// The digest of its signing input.
    pub fn id(&self) -> MandateId {
        self.id
    }

    /// The account that its counters and its revocation belong to.
    pub fn account(&self) -> AccountId {
        self.account
    }

    /// Who signed it.
    pub fn signer(&self) -> PublicKey {
        self.signer
    }

    /// What it states.
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// What it states over what it inherits.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// The ways in which it goes beyond its parent.
    pub fn widenings(&self) -> &[Issue] {
        &self.widenings
    }

    /// The length of the chain down to here. It bounds the memory that this link keeps alive.
    pub fn chain_bytes(&self) -> usize {
        self.chain_bytes
    }

    pub(crate) fn is_root(&self) -> bool {
        self.lineage.len() == 1
    }
}

impl Serialize for VerifiedLink {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("VerifiedLink", 4)?;
        object.serialize_field("mandate", &self.id)?;
        object.serialize_field("signer", &self.signer)?;
        object.serialize_field("stated", &self.link)?;
        object.serialize_field("effective", &self.authority)?;
        object.end()
    }
}

/// A chain that has passed stage 2. That says nothing yet of trust, narrowing, time or revocation.
#[derive(Clone, Debug, Serialize)]
pub struct VerifiedChain {
    /// Never empty.
    links: Vec<Arc<VerifiedLink>>,
    #[serde(skip)]
    fresh: bool,
}

impl VerifiedChain {
    /// Stages 1 and 2.
    pub fn from_text(text: &str, cache: &dyn LinkCache) -> Result<Self, Error> {
        Chain::parse(text, cache).map_err(|error| error.under("chain"))?.verify()
    }

    /// The links, root first.
    pub fn links(&self) -> &[Arc<VerifiedLink>] {
        &self.links
    }

    /// The first link.
    pub fn root(&self) -> &VerifiedLink {
        &self.links[0]
    }

    /// The last link.
    pub fn leaf(&self) -> &VerifiedLink {
        &self.links[self.links.len() - 1]
    }

    /// Who is accountable for the tree.
    pub fn sponsor(&self) -> &str {
        &self.root().sponsor
    }

    /// The id of the ledger that the root names.
    pub fn ledger(&self) -> &str {
        &self.root().ledger
    }

    /// The links joined by `~`.
    pub fn text(&self) -> String {
        self.links.iter().map(|link| &*link.text).collect::<Vec<_>>().join("~")
    }

    /// Whether any link was missing from the cache.
    pub fn has_new_links(&self) -> bool {
        self.fresh
    }

    /// Stage 4: no link is wider than its parent.
    pub fn check_narrowing(&self) -> Result<(), Error> {
        Error::if_any(self.links.iter().flat_map(|link| &link.widenings).cloned().collect())
    }

    /// Refuses a key that is not the leaf's `proof_key`.
    pub fn check_holder(&self, key: PublicKey) -> Result<(), Error> {
        check_holder(self.leaf().link.proof_key, key)
    }

    pub(crate) fn is_held_by(&self, key: &PublicKey) -> bool {
        self.links.iter().any(|link| link.link.proof_key == *key)
    }
}

pub(crate) fn check_holder(holder: PublicKey, key: PublicKey) -> Result<(), Error> {
    if key == holder {
        return Ok(());
    }
    let message = format!(
        "the chain's last link is held by {holder}, not by {key}: sign with the holder's key"
    );
    Err(Issue::new(Reason::ProofInvalid, message).code("wrong_signer").into())
}

impl LinkCache for VerifiedChain {
    fn get(&self, text: &str) -> Option<Arc<VerifiedLink>> {
        self.links.iter().find(|link| *link.text == *text).cloned()
    }
}
