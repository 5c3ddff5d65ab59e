//! The statements that are a request of the driver protocol.

use super::{Case, find};
use crate::json::{Fields, Json};
use crate::syntax;
use anyhow::{Context, Result};

/// The requests whose answer a statement's word names.
const NAMED_ANSWERS: &[&str] = &[
    "guard",
    "issue",
    "delegate",
    "renew",
    "prove",
    "sign_approval",
    "snapshot",
    "sign_bundle",
    "diff_policy",
    "export",
    "checkpoint",
    "receipt",
    "suggest",
];

impl Case<'_> {
    /// Fills in what the statement's word stands for. Otherwise the word names the answer.
    pub(super) fn request<'w>(
        &mut self,
        verb: &str,
        word: Option<&'w str>,
        mut fields: Fields,
    ) -> Result<(Option<&'w str>, Fields)> {
        let link = || find(&self.links, word).map(|(_, link)| link);
        let id = || link().map(|link| Json::Text(format!("${{{}.id}}", link.name)));
        let answer = |field: &str| -> Result<Json> {
            let name = word.map_or_else(|| find(&self.calls, None).map(|(name, _)| &**name), Ok)?;
            Ok(Json::Text(format!("${{{name}.{field}}}")))
        };
        let filled = Fields::default();
        let filled = match verb {
            "time" => {
                let now = syntax::fields(&format!("now={}", word.context("it has no time")?))?;
                self.now = now.get("now").context("it has no time")?.to_string().parse()?;
                now
            }
            "allocate" => filled.with("chain", Json::text(&link()?.chain)),
            "balance" if fields.get("mandate").is_none() => filled.with("mandate", id()?),
            "revoke" | "suspend" | "resume" if word.is_some() => filled.with("target", id()?),
            "explain" | "receipt" if fields.get("decision").is_none() => {
                filled.with("decision", answer("id")?)
            }
            "reject" | "approval_requests" if word.is_some() => {
                filled.with("input_digest", Json::text(&find(&self.calls, word)?.1.input_digest))
            }
            "cancel" | "settle" | "reservation" if fields.get("reservation").is_none() => {
                filled.with("reservation", answer("reservation")?)
            }
            "dispatch" => {
                let (_, call) = find(&self.calls, fields.take_text("call")?.as_deref().or(word))?;
                filled
                    .with("reservation", answer("reservation")?)
                    .with("audience", call.audience.clone())
                    .with("call", call.json.clone())
                    .with_all(call.handle.clone())
            }
            "guard" | "delegate" | "prove" if fields.get("chain").is_none() => {
                let (_, link) = find(&self.links, fields.take_text("with")?.as_deref())?;
                let key = Json::Text(format!("${{{}.pem}}", link.holder));
                filled.with("chain", Json::text(&link.chain)).with("key", key)
            }
            _ => filled,
        };
        let defaults = match verb {
            "guard" => "action=pay mapping={} args={} tool=returns",
            "issue" => "key=$org.pem holder=$a.pem",
            "delegate" => "holder=$b.pem",
            "prove" => "action=pay args={}",
            "snapshot" => "key=$z.pem revocations_ttl=300 trust_ttl=900",
            "from_snapshot" => "signers=[$z.public]",
            "sign_bundle" => "key=$org.pem",
            "checkpoint" | "receipt" => "key=$z.pem",
            _ => "",
        };
        let mut request = filled.with_all(syntax::fields(defaults)?).with_all(fields);
        request.0.iter_mut().for_each(|(_, value)| *value = value.clone().publishable());
        Ok((word.filter(|_| NAMED_ANSWERS.contains(&verb)), request))
    }
}
