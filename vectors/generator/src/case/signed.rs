//! The statements that sign or hash something, and send nothing.

use super::{Case, LEDGER, Link, find};
use crate::json::{Fields, Json};
use crate::log::LogHead;
use crate::signing;
use crate::syntax::{self, START};
use anyhow::Result;

const HOLDERS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
const CONSTRAINTS: &[&str] = &[
    "currency",
    "max_budget",
    "max_unit_price",
    "max_uses",
    "max_delegation_depth",
    "destinations",
    "approval",
    "args",
    "attributes",
    "quotas",
];

impl Case<'_> {
    pub(super) fn link(
        &mut self,
        label: &str,
        parent: Option<Link>,
        mut fields: Fields,
    ) -> Result<()> {
        let depth = parent.as_ref().map_or(0, |parent| parent.ids.len());
        let holder = fields.take_text("holder")?.unwrap_or(HOLDERS[depth % HOLDERS.len()].into());
        let own =
            format!("v=1 nonce={label:-<16} subject=agent:{holder} proof_key=${holder}.public");
        let mut payload = syntax::fields(&match &parent {
            Some(Link { name, holder, .. }) => format!("by={holder} {own} parent=${name}.id"),
            None => format!(
                "by=org {own} sponsor=team ledger={LEDGER} not_before=T-1000 expires_at=T+1000 actions=[pay] max_delegation_depth=3"
            ),
        })?
        .with_all(fields);
        let constraints =
            payload.take_all(CONSTRAINTS).with_all(payload.take_object("constraints")?);
        if !constraints.0.is_empty() {
            payload = payload.with("constraints", Json::Object(constraints));
        }
        let name = self.names.sign(label, "mandat-mandate", payload)?;
        let Link { chain, mut ids, .. } = parent.unwrap_or_default();
        let chain = format!("{chain}{}${{{name}.jws}}", if depth == 0 { "" } else { "~" });
        ids.push(Json::Text(format!("${{{name}.id}}")));
        self.alias(label, &format!("{name}.jws"));
        self.alias(&format!("{label}.id"), &format!("{name}.id"));
        self.aliases.insert(format!("{label}.chain"), chain.clone());
        self.links.push((label.into(), Link { name, holder, chain, ids }));
        Ok(())
    }

    pub(super) fn approval(&mut self, label: &str, mut fields: Fields) -> Result<()> {
        let approves = match fields.take("approves") {
            Some(stated) => stated,
            None => {
                Json::text(&find(&self.calls, fields.take_text("of")?.as_deref())?.1.input_digest)
            }
        };
        let payload = syntax::fields(&format!("v=1 nonce={label:-<16}"))?
            .with("approves", approves)
            .with("expires_at", Json::literal(START + 900))
            .with_all(fields);
        let name = self.names.sign(label, "mandat-approval", payload)?;
        self.alias(label, &format!("{name}.jws"));
        Ok(())
    }

    /// Raw text in it must be canonical as it stands.
    pub(super) fn bundle(&mut self, label: &str, mut fields: Fields) -> Result<()> {
        let signing = fields.take_all(&["by", "header", "damage"]);
        let bundle = Json::Object(syntax::fields("version=1")?.with_all(fields));
        let digest = signing::digest(&self.names.expand(&bundle.sorted().to_string())?);
        let payload = syntax::fields("by=org v=1 nonce=bundle----------")?.with("bundle", bundle);
        let name = self.names.sign(label, "mandat-policy", payload.with_all(signing))?;
        self.alias(label, &format!("{name}.jws"));
        self.aliases.insert(format!("{label}.digest"), digest);
        Ok(())
    }

    /// A line of an export, which follows the event that it is `after`, or else is the first.
    pub(super) fn event(&mut self, label: &str, mut fields: Fields) -> Result<()> {
        let before = match fields.take_text("after")? {
            Some(name) => find(&self.events, Some(&name))?.1,
            None => LogHead::default(),
        };
        let shown = fields.take("shown");
        if let Some(name) = fields.take_text("through")? {
            fields = fields.with_all(find(&self.events, Some(&name))?.1.numbered_as("through"));
        }
        let event = Json::Object(fields);
        let head = before.after(&event.to_string());
        self.aliases.insert(label.into(), head.line(shown.unwrap_or(event)));
        self.events.push((label.into(), head));
        Ok(())
    }

    /// A checkpoint `of` an event.
    pub(super) fn seal(&mut self, label: &str, mut fields: Fields) -> Result<()> {
        let head = find(&self.events, fields.take_text("of")?.as_deref())?.1;
        let payload = syntax::fields(&format!("v=1 nonce={label:-<16} ledger={LEDGER} at=T"))?;
        let name = self.names.sign(
            label,
            "mandat-checkpoint",
            payload.with_all(head.fields()).with_all(fields),
        )?;
        self.alias(label, &format!("{name}.jws"));
        Ok(())
    }
}
