//! Builds a call with its proof.

use crate::case::{LEDGER, Link};
use crate::json::{Fields, Json};
use crate::names::Names;
use crate::{signing, syntax};
use anyhow::{Result, bail};

const FACTS: &[&str] =
    &["resource", "counterparty", "destination", "amount", "unit_price", "currency", "usage"];

#[derive(Clone)]
pub struct Call {
    /// As it was written, for a later call that is `like` it.
    pub source: Fields,
    pub json: Json,
    /// The gate that it is sent to, unless that is the ledger's own.
    pub audience: Json,
    /// `edge` and `observing`, which choose the handle that it is sent to.
    pub handle: Fields,
    pub ids: Vec<Json>,
    pub input_digest: String,
}

impl Call {
    /// `number` makes the proof's nonce differ from the others of its case.
    pub fn sign(
        source: Fields,
        leaf: &Link,
        now: i64,
        number: usize,
        names: &mut Names,
    ) -> Result<Call> {
        let mut fields = source.clone();
        fields.take("with");
        let action = fields.take("action").unwrap_or(Json::text("pay"));
        let args = fields.take("args").unwrap_or(Json::Object(Fields::default()));
        let canonical = fields.take_text("canonical")?.map_or_else(|| args.canonical(), Ok)?;
        let args_digest = Json::Text(format!("${{{}.digest}}", names.digest("args", &canonical)?));
        let audience = fields.take("audience").unwrap_or(Json::Absent);
        let handle = fields.take_all(&["edge", "observing"]);
        let mut facts = fields.take_all(FACTS);
        let has_cost = ["amount", "unit_price"]
            .iter()
            .any(|name| matches!(facts.get(name), Some(Json::Text(_))));
        if has_cost && facts.get("currency").is_none() {
            facts = facts.with("currency", Json::text("EUR"));
        }
        let facts = Fields::default().with_all(facts);

        let (holder, name, end) = (&leaf.holder, &leaf.name, now + 120);
        let mut proof = syntax::fields(&format!(
            "by={holder} v=1 nonce=proof-{number:010} mandate=${name}.id audience={LEDGER} issued_at={now} expires_at={end}"
        ))?;
        if audience != Json::Absent {
            proof = proof.with("audience", audience.clone());
        }
        let proof = proof
            .with("action", action.clone())
            .with("args", args_digest.clone())
            .with_all(fields.take_all(&["purpose", "idempotency_key"]))
            .with_all(fields.take_object("proof")?);
        let input = proof
            .clone()
            .take_all(&["mandate", "audience", "purpose", "idempotency_key"])
            .with("action", action.clone())
            .with("args", args_digest)
            .with("facts", Json::Object(normal(&facts)));
        let proof = names.sign("proof", "mandat-proof", proof)?;

        let json = Fields::default()
            .with("chain", Json::text(&leaf.chain))
            .with("proof", Json::Text(format!("${{{proof}.jws}}")))
            .with("action", action)
            .with("args", args)
            .with("facts", if facts.0.is_empty() { Json::Absent } else { Json::Object(facts) })
            .with_all(fields.take_all(&["approvals", "repeatable", "state", "handles"]))
            .with_all(fields.take_object("call")?);
        if let Some((name, _)) = fields.0.first() {
            bail!("a call has no {name}");
        }
        let input_digest =
            signing::digest(&names.expand(&Json::Object(input).sorted().to_string())?);
        let json = Json::Object(json).publishable();
        Ok(Call { source, json, audience, handle, ids: leaf.ids.clone(), input_digest })
    }
}

/// The facts as `docs/wire-format.md` has them in an `input_digest`.
fn normal(facts: &Fields) -> Fields {
    let normal = |(name, value): &(String, Json)| match (name.as_str(), value) {
        ("amount" | "unit_price", Json::Text(decimal)) if decimal.contains('.') => {
            (name.clone(), Json::text(decimal.trim_end_matches('0').trim_end_matches('.')))
        }
        ("currency", Json::Literal(_)) => (name.clone(), Json::Absent),
        (_, Json::List(members)) if members.len() == 1 => (name.clone(), members[0].clone()),
        _ => (name.clone(), value.clone()),
    };
    Fields::default().with_all(Fields(facts.0.iter().map(normal).collect()))
}
