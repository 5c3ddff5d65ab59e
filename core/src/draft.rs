//! Drafts: unsigned mandates as people and programs write them.

use crate::json::{Dialect, Fields, Object, Value};
use crate::mandate::{self, Constraints, Link, Origin, Terms};
use crate::{Error, Issue, NoCache, PublicKey, Reason, Signer, Stamp, Time, Ttl, VerifiedChain};
use crate::{jws, limits, narrowing, without_bom};
use alloc::{format, string::String, string::ToString};
use serde::{Serialize, Serializer};

const DEFAULT_ROOT_DEPTH: u64 = 3;

/// An unsigned mandate. Nothing is checked until it is normalised or signed, so that one error can
/// list every fault.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    fields: Object<'static>,
    unreadable: Option<Error>,
}

macro_rules! setters {
    (lists: $($list:ident)*; texts: $($text:ident)*; counts: $($count:ident)*) => {
        $(#[doc = concat!("States `", stringify!($list), "` as a list.")]
        pub fn $list<T: AsRef<str>>(self, members: impl IntoIterator<Item = T>) -> Self {
            let members = members.into_iter().map(|member| String::from(member.as_ref()).into());
            self.with(stringify!($list), Value::Array(members.collect()))
        })*
        $(#[doc = concat!("States `", stringify!($text), "`.")]
        pub fn $text(self, value: impl ToString) -> Self {
            self.with(stringify!($text), value.to_string().into())
        })*
        $(#[doc = concat!("States `", stringify!($count), "`.")]
        pub fn $count(self, count: u64) -> Self {
            self.with(stringify!($count), count.into())
        })*
    };
}

impl Draft {
    /// A draft that states only its subject.
    pub fn new(subject: impl ToString) -> Self {
        Draft::default().subject(subject)
    }

    /// Reads a draft's JSON, as an editor saved it.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, Error> {
        Draft::from_value(Value::parse(without_bom(text.as_ref())?.as_bytes())?)
    }

    /// The draft that a JSON object spells.
    pub fn from_value(value: Value) -> Result<Self, Error> {
        match value.into_owned() {
            Value::Object(fields) => Ok(Draft { fields, unreadable: None }),
            other => Err(other.is_not("an object")),
        }
    }

    setters! {
        lists: actions resources counterparties purposes audiences destinations;
        texts: subject proof_key sponsor ledger note ttl not_before expires_at currency max_budget max_unit_price;
        counts: max_uses max_delegation_depth
    }

    /// States any field by name, such as `set("resources", "any")`. See [`Draft::with`].
    pub fn set(self, name: &str, value: impl Serialize) -> Self {
        match Value::of(&value) {
            Ok(value) => self.with(name, value),
            Err(error) => Draft { unreadable: Some(error.under(name)), ..self },
        }
    }

    /// States a field in place of any earlier value. A constraint's name is enough to find its place,
    /// `constraints` adds to those already stated, and `ttl` and `expires_at` replace each other.
    pub fn with(mut self, name: &str, value: Value<'static>) -> Self {
        match (name, &value) {
            ("ttl", _) => drop(self.fields.remove("expires_at")),
            ("expires_at", _) => drop(self.fields.remove("ttl")),
            ("constraints", Value::Object(more)) => {
                return more
                    .iter()
                    .fold(self, |draft, (name, value)| draft.with_constraint(name, value.clone()));
            }
            _ if Constraints::NAMES.contains(&name) => return self.with_constraint(name, value),
            _ => {}
        }
        self.fields.insert(String::from(name), value);
        self
    }

    /// [`Draft::with`] for each member of `terms`. Terms that would replace each other are refused.
    pub fn with_all(self, terms: &Object) -> Self {
        let has = |name| terms.get(name).is_some();
        let nested = terms.get("constraints").and_then(|constraints| constraints.object().ok());
        let twice = Constraints::NAMES
            .into_iter()
            .find(|name| has(name) && nested.is_some_and(|nested| nested.get(name).is_some()));
        let clash =
            twice
                .map(|name| (name, "is also under constraints"))
                .or((has("ttl") && has("expires_at"))
                    .then_some(("ttl", "says the same as expires_at")));
        let mut draft = terms
            .iter()
            .fold(self, |draft, (name, value)| draft.with(name, value.borrowed().into_owned()));
        if let Some((name, fault)) = clash {
            draft.unreadable =
                Some(Error::malformed(format!("{fault}: keep one of them")).under(name));
        }
        draft
    }

    fn with_constraint(mut self, name: &str, value: Value<'static>) -> Self {
        let mut constraints =
            self.fields.remove("constraints").unwrap_or(Value::Object(Object::default()));
        if let Value::Object(constraints) = &mut constraints {
            constraints.insert(String::from(name), value);
        }
        self.fields.insert("constraints", constraints);
        self
    }

    /// Whether the draft says who will hold the mandate.
    pub fn names_holder(&self) -> bool {
        self.fields.get("proof_key").is_some()
    }

    /// Checks all that can be checked without a parent, and gives each value its one spelling.
    pub fn normalise(&self) -> Result<NormalDraft, Error> {
        if let Some(error) = &self.unreadable {
            return Err(error.clone());
        }
        let mut fields = Fields::of_object(&self.fields);
        let draft = NormalDraft {
            subject: fields.optional("subject", Value::name),
            proof_key: fields.optional("proof_key", Value::parsed),
            sponsor: fields.optional("sponsor", Value::name),
            ledger: fields.optional("ledger", Value::name),
            note: fields.optional("note", |note| note.text().map(String::from)),
            ttl: fields.optional("ttl", Ttl::read),
            terms: Terms::read(&mut fields, Dialect::Draft),
        };
        fields.nested("constraints", &Constraints::NAMES);
        if fields.has("ttl") && fields.has("expires_at") {
            fields.fault("ttl", Error::malformed("says the same as expires_at: keep one of them"));
        }
        if let (Some(start), Some(end)) = (draft.terms.not_before, draft.terms.expires_at)
            && let Err(error) = check_window(start, end)
        {
            fields.fault("expires_at", error);
        }
        if draft.sponsor.is_some() || draft.ledger.is_some() {
            draft.terms.check_root_currency(&mut fields);
        }
        fields.finish(|| Some(draft))
    }

    /// Signs the draft as the root of a tree on `ledger`.
    pub fn sign_root(
        &self,
        ledger: &str,
        signer: &dyn Signer,
        stamp: Stamp,
    ) -> Result<VerifiedChain, Error> {
        let mut draft = self.normalise()?;
        if draft.ledger.as_deref().is_some_and(|named| named != ledger) {
            let message = format!("names another ledger than {ledger}: remove it");
            return Err(Error::new(Reason::LedgerMismatch, message).under("ledger"));
        }
        let start = draft.terms.not_before.unwrap_or(stamp.now);
        let end = draft.terms.expires_at.or(draft.ttl.map(|ttl| start.plus(ttl.seconds())));
        let end = end.ok_or_else(|| {
            Error::malformed("a root must end: add a ttl such as \"8h\", or expires_at")
                .under("ttl")
        })?;
        let start = *draft.terms.not_before.get_or_insert(stamp.now.minus(limits::SKEW_SECONDS));
        check_window(start, end).map_err(|error| error.under("expires_at"))?;
        draft.terms.expires_at = Some(end);
        draft.terms.constraints.max_delegation_depth.get_or_insert(DEFAULT_ROOT_DEPTH);

        let sponsor = required(
            draft.sponsor.take(),
            "sponsor",
            "name who is accountable, such as \"team:plant-7\"",
        )?;
        let link =
            draft.into_link(Origin::Root { sponsor: sponsor.into(), ledger: ledger.into() })?;
        VerifiedChain::from_text(&sign(&link, signer, stamp)?, &NoCache)
    }

    /// Signs the draft as a child of `parent`'s leaf. It is refused, unsigned, if it would widen.
    pub fn sign_child(
        &self,
        parent: &VerifiedChain,
        signer: &dyn Signer,
        stamp: Stamp,
    ) -> Result<VerifiedChain, Error> {
        let mut draft = self.normalise()?;
        parent.check_holder(signer.public())?;
        parent.check_narrowing()?;
        if let Some(name) =
            ["sponsor", "ledger"].into_iter().find(|name| self.fields.get(name).is_some())
        {
            return Err(mandate::only_for_roots().under(name));
        }
        let above = parent.leaf().authority();
        if let Some(ttl) = draft.ttl {
            let start = draft.terms.not_before.unwrap_or(stamp.now.max(above.not_before));
            draft.terms.expires_at = Some(start.plus(ttl.seconds()).min(above.expires_at));
        }
        let link = draft.into_link(Origin::Child { parent: parent.leaf().id() })?;
        let authority = above.inheritance().stating(&link.terms);
        Error::if_any(narrowing::widenings(above, &link, &authority))?;
        check_window(authority.not_before, authority.expires_at)
            .map_err(|error| error.under("expires_at"))?;
        VerifiedChain::from_text(
            &format!("{}~{}", parent.text(), sign(&link, signer, stamp)?),
            parent,
        )
    }
}

/// A sound draft with one spelling for each value. Its JSON is again a draft.
#[derive(Clone, Debug)]
pub struct NormalDraft {
    subject: Option<String>,
    proof_key: Option<PublicKey>,
    sponsor: Option<String>,
    ledger: Option<String>,
    note: Option<String>,
    ttl: Option<Ttl>,
    terms: Terms,
}

impl NormalDraft {
    fn into_link(self, origin: Origin) -> Result<Link, Error> {
        let subject = required(self.subject, "subject", "name the agent, such as \"agent:buyer\"")?;
        let proof_key = required(
            self.proof_key,
            "proof_key",
            "give the public key of the agent that will hold it",
        )?;
        Ok(Link { origin, subject: subject.into(), proof_key, note: self.note, terms: self.terms })
    }
}

impl Serialize for NormalDraft {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::Error as _;
        let mut json = Value::of(&self.terms).map_err(S::Error::custom)?;
        let texts = [
            ("subject", self.subject.clone()),
            ("proof_key", self.proof_key.map(|key| key.to_string())),
            ("sponsor", self.sponsor.clone()),
            ("ledger", self.ledger.clone()),
            ("note", self.note.clone()),
            ("ttl", self.ttl.map(|ttl| ttl.to_string())),
            ("not_before", self.terms.not_before.map(|time| time.to_string())),
            ("expires_at", self.terms.expires_at.map(|time| time.to_string())),
        ];
        if let Value::Object(object) = &mut json {
            texts
                .into_iter()
                .filter_map(|(name, text)| Some((name, text?)))
                .for_each(|(name, text)| object.insert(name, text.into()));
        }
        json.serialize(serializer)
    }
}

/// The payload is read back as a gate would read it, so that nothing unsound is ever signed.
fn sign(link: &Link, signer: &dyn Signer, stamp: Stamp) -> Result<String, Error> {
    let payload = jws::payload(link, stamp)?;
    jws::read_payload(payload.as_bytes(), |fields, _| Link::read(fields))?;
    jws::sign(mandate::TYP, &payload, signer)
}

fn check_window(start: Time, end: Time) -> Result<(), Error> {
    if start < end {
        return Ok(());
    }
    Err(Error::malformed(format!(
        "the mandate would end at {end}, and not start before {start}: give a later end"
    )))
}

fn required<T>(value: Option<T>, name: &str, cure: &str) -> Result<T, Error> {
    value.ok_or_else(|| {
        Issue::new(Reason::Malformed, format!("is required: {cure}"))
            .code("missing_field")
            .at(name)
            .into()
    })
}
