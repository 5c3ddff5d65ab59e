//! One file's `given` table, and the `${…}` notation that refers to it.

use crate::json::{Fields, Json};
use crate::signing;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;

#[derive(Default)]
pub struct Names {
    pub given: Vec<(String, Json)>,
    values: HashMap<String, String>,
}

impl Names {
    /// Signs `payload`, less its `by`, `header` and `damage`, and returns the published name.
    pub fn sign(&mut self, label: &str, typ: &str, mut payload: Fields) -> Result<String> {
        let by = payload.take_text("by")?.context("nobody signs it")?;
        ensure!(signing::KEYS.contains(&by.as_str()), "there is no key {by}");
        let (changes, damage) = (payload.take_object("header")?, payload.take_text("damage")?);
        let header = crate::syntax::fields(&format!("alg=Ed25519 typ={typ} kid=${by}.public"))?;
        let header = Json::Object(header.with_all(changes.clone()));
        let payload = Json::Object(payload);
        let [jws, id] = signing::sign(
            &self.expand(&header.to_string())?,
            &self.expand(&payload.to_string())?,
            &by,
            damage.as_deref(),
        )?;
        let entry = Fields::default()
            .with("signer", Json::Text(by))
            .with("header", if changes.0.is_empty() { Json::Absent } else { header.publishable() })
            .with("damage", damage.map_or(Json::Absent, Json::Text))
            .with("payload", payload.publishable())
            .with("id", if typ == "mandat-mandate" { Json::text(id) } else { Json::Absent })
            .with("jws", Json::Text(shortened(&jws)));
        Ok(self.publish(label, entry))
    }

    /// Publishes a canonical text with its digest, and returns the name.
    pub fn digest(&mut self, label: &str, canonical: &str) -> Result<String> {
        let digest = Json::Text(signing::digest(&self.expand(canonical)?));
        let entry = Fields::default().with("canonical", Json::text(canonical));
        Ok(self.publish(label, entry.with("digest", digest)))
    }

    pub fn expand(&self, text: &str) -> Result<String> {
        replace(text, |name| {
            if let Some((count, unit)) = name.split_once('*') {
                let copies =
                    (0..count.parse::<usize>()?).map(|n| unit.replace('#', &n.to_string()));
                return Ok(if unit.contains('#') {
                    copies.collect()
                } else {
                    unit.repeat(copies.len())
                });
            }
            match name.strip_suffix(".public") {
                Some(key) if signing::KEYS.contains(&key) => Ok(signing::public(key)),
                _ => self.expand(self.values.get(name).context(format!("{name} is unknown"))?),
            }
        })
    }

    /// What several cases have in common is published once.
    fn publish(&mut self, label: &str, fields: Fields) -> String {
        let entry = Json::Object(fields.clone());
        if let Some((name, _)) = self.given.iter().find(|(_, known)| *known == entry) {
            return name.clone();
        }
        let name = format!("{label}-{}", self.given.len() + 1);
        for (field, value) in fields.0 {
            if let Json::Text(text) = value {
                self.values.insert(format!("{name}.{field}"), text);
            }
        }
        self.given.push((name.clone(), entry));
        name
    }
}

/// Replaces each `${…}`.
pub fn replace(mut text: &str, value: impl Fn(&str) -> Result<String>) -> Result<String> {
    let mut done = String::new();
    while let Some((before, rest)) = text.split_once("${") {
        let name;
        (name, text) = rest.split_once('}').context("a ${ is not closed")?;
        done = done + before + &value(name)?;
    }
    Ok(done + text)
}

/// A run of one byte is a run of four letters in base64, and is written by the repeat rule.
fn shortened(mut jws: &str) -> String {
    let mut short = String::new();
    while let Some(unit) = jws.get(..4) {
        let rest = jws.trim_start_matches(unit);
        let count = (jws.len() - rest.len()) / 4;
        if count > 16 {
            (short, jws) = (format!("{short}${{{count}*{unit}}}"), rest);
        } else {
            (short, jws) = (short + &jws[..1], &jws[1..]);
        }
    }
    short + jws
}
