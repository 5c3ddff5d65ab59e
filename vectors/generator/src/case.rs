//! Turns the statements of one case into steps.

use crate::call::Call;
use crate::json::{Fields, Json};
use crate::log::LogHead;
use crate::names::{self, Names};
use crate::syntax::{self, Clause, START, Statement};
use crate::{expectation, shorthand, signing};
use anyhow::{Context, Result, bail};
use std::collections::HashMap;

pub const LEDGER: &str = "test-vectors";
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

pub struct Case<'a> {
    pub steps: Vec<Json>,
    names: &'a mut Names,
    /// What each `$name` of the source is published as.
    aliases: HashMap<String, String>,
    links: Vec<(String, Link)>,
    calls: Vec<(String, Call)>,
    events: Vec<(String, LogHead)>,
    usual: Fields,
    now: i64,
}

#[derive(Clone, Default)]
pub struct Link {
    pub name: String,
    pub holder: String,
    pub chain: String,
    pub ids: Vec<Json>,
}

impl<'a> Case<'a> {
    pub fn new(names: &'a mut Names) -> Self {
        let aliases = signing::KEYS.map(|key| (key.into(), format!("${{{key}.public}}"))).into();
        let (steps, links, calls, events, usual) = Default::default();
        Case { steps, names, aliases, links, calls, events, usual, now: START }
    }

    pub fn add(&mut self, statement: Statement) -> Result<()> {
        shorthand::expand(statement)?.into_iter().try_for_each(|plain| self.add_plain(plain))
    }

    fn add_plain(&mut self, statement: Statement) -> Result<()> {
        let Statement { verb, given: Clause { words, fields }, mut expected } = statement;
        let (verb, word) = (verb.as_str(), words.first().map(String::as_str));
        if words.len() > 1 {
            bail!("it has more than one word");
        }
        let fields = self.resolved(fields)?;
        expected.fields = self.resolved(expected.fields)?;
        match verb {
            "root" => self.link(word.unwrap_or("root"), None, fields),
            "link" => {
                let mut fields = fields;
                let parent = find(&self.links, fields.take_text("under")?.as_deref())?.1.clone();
                let name = ["child", "grandchild"].get(parent.ids.len() - 1).unwrap_or(&"link");
                self.link(word.unwrap_or(name), Some(parent), fields)
            }
            "usually" => {
                self.usual = fields;
                Ok(())
            }
            "approval" => self.approval(word.context("it has no name")?, fields),
            "bundle" => self.bundle(word.context("it has no name")?, fields),
            "event" => self.event(word.context("it has no name")?, fields),
            "seal" => self.seal(word.context("it has no name")?, fields),
            "digest" => {
                let text = fields.clone().take_text("of")?.context("it has no text")?;
                let name = self.names.digest("input", &text)?;
                self.alias(word.context("it has no name")?, &format!("{name}.digest"));
                Ok(())
            }
            "sign" => self.call(word, fields),
            "authorize" if fields.get("text").is_some() => {
                let text = fields.clone().take_text("text")?.unwrap_or_default();
                let request = Fields::default().with("call", Json::Text(text));
                self.step(verb, None, request, expectation::decision(expected, None)?)
            }
            "authorize" => {
                self.call(word, fields).and_then(|()| self.send(None, Fields::default(), expected))
            }
            "send" => self.send(word, fields, expected),
            _ => {
                let (name, request) = self.request(verb, word, fields)?;
                self.step(verb, name, request, expectation::answer(verb, expected))
            }
        }
    }

    fn link(&mut self, label: &str, parent: Option<Link>, mut fields: Fields) -> Result<()> {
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

    fn approval(&mut self, label: &str, mut fields: Fields) -> Result<()> {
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
    fn bundle(&mut self, label: &str, mut fields: Fields) -> Result<()> {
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
    fn event(&mut self, label: &str, mut fields: Fields) -> Result<()> {
        let before = match fields.take_text("after")? {
            Some(name) => find(&self.events, Some(&name))?.1,
            None => LogHead::default(),
        };
        let shown = fields.take("shown");
        let event = Json::Object(fields);
        let head = before.after(&event.to_string());
        self.aliases.insert(label.into(), head.line(shown.unwrap_or(event)));
        self.events.push((label.into(), head));
        Ok(())
    }

    /// A checkpoint `of` an event.
    fn seal(&mut self, label: &str, mut fields: Fields) -> Result<()> {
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

    fn call(&mut self, label: Option<&str>, mut fields: Fields) -> Result<()> {
        let mut source = match fields.take_text("like")? {
            Some(other) => find(&self.calls, Some(&other))?.1.source.clone(),
            None => self.usual.clone(),
        };
        // An absent field is kept as such, to take away the currency that comes with an amount.
        source.0.retain(|(name, _)| fields.get(name).is_none());
        source.0.extend(fields.0);
        let (leaf_label, leaf) = find(&self.links, source.take_text("with")?.as_deref())?;
        source.0.push(("with".into(), Json::text(leaf_label)));
        let number = self.calls.len() + 1;
        let call = Call::sign(source, leaf, self.now, number, self.names)?;
        self.calls.push((label.map_or(format!("call{number}"), String::from), call));
        Ok(())
    }

    fn send(&mut self, label: Option<&str>, fields: Fields, expected: Clause) -> Result<()> {
        let (label, call) = find(&self.calls, label)?.clone();
        let expected = expectation::decision(expected, Some(&call))?;
        let request = Fields::default().with("audience", call.audience).with("call", call.json);
        self.step(
            "authorize",
            Some(&label),
            request.with_all(call.handle).with_all(fields),
            expected,
        )
    }

    /// Fills in what the statement's word stands for. Otherwise the word names the answer.
    fn request<'w>(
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

    fn step(
        &mut self,
        verb: &str,
        name: Option<&str>,
        request: Fields,
        expected: Fields,
    ) -> Result<()> {
        let step = Fields::default()
            .with("do", Json::text(verb))
            .with("as", name.map_or(Json::Absent, Json::text))
            .with_all(request)
            .with("expect", Json::Object(expected));
        self.steps.push(Json::Object(step));
        Ok(())
    }

    fn alias(&mut self, label: &str, published: &str) {
        self.aliases.insert(label.into(), format!("${{{published}}}"));
    }

    fn resolved(&self, fields: Fields) -> Result<Fields> {
        let field = |(name, value)| Ok((name, self.resolved_value(value)?));
        fields.0.into_iter().map(field).collect::<Result<_>>().map(Fields)
    }

    fn resolved_value(&self, value: Json) -> Result<Json> {
        let published = |text: &str| {
            names::replace(text, |name| {
                Ok(self.aliases.get(name).cloned().unwrap_or_else(|| format!("${{{name}}}")))
            })
        };
        Ok(match value {
            Json::Text(text) => Json::Text(published(&text)?),
            Json::Raw(text) => Json::Raw(published(&text)?),
            Json::List(members) => Json::List(
                members
                    .into_iter()
                    .map(|member| self.resolved_value(member))
                    .collect::<Result<_>>()?,
            ),
            Json::Object(fields) => Json::Object(self.resolved(fields)?),
            other => other,
        })
    }
}

/// The latest with this name, or else the latest of all.
fn find<'a, T>(known: &'a [(String, T)], name: Option<&str>) -> Result<&'a (String, T)> {
    let found = known.iter().rfind(|(own, _)| name.is_none_or(|name| name == own));
    found.context(format!("there is no {} yet", name.unwrap_or("link or call")))
}
