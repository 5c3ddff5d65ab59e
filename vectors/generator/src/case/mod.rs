//! Turns the statements of one case into steps.

mod request;
mod signed;

use crate::call::Call;
use crate::json::{Fields, Json};
use crate::log::LogHead;
use crate::names::{self, Names};
use crate::syntax::{Clause, START, Statement};
use crate::{expectation, shorthand, signing};
use anyhow::{Context, Result, bail};
use std::collections::HashMap;

pub const LEDGER: &str = "test-vectors";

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
