//! The fields of one request, as the API's types.

use mandat::json::Value;
use mandat::{Amount, Error, Key, Ledger, Mandate, Ttl, Usage};
use serde_json::Value as Json;
use std::str::FromStr;

pub struct Request(pub Json);

impl Request {
    pub fn optional(&self, name: &str) -> Option<&str> {
        self.0[name].as_str()
    }

    pub fn text(&self, name: &str) -> Result<&str, Error> {
        self.optional(name).ok_or_else(|| Error::malformed("must be text").under(name))
    }

    pub fn number(&self, name: &str) -> Result<u64, Error> {
        Value::of(&self.0[name])?.count()
    }

    pub fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> Result<T, Error> {
        self.text(name)?.parse()
    }

    pub fn list<T: FromStr<Err = Error>>(&self, name: &str) -> Result<Vec<T>, Error> {
        let list =
            self.0.get(name).map(|list| mandat::json::list(&Value::of(list)?, Value::parsed));
        list.unwrap_or(Ok(Vec::new()))
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        let members = self.0[name].as_array().into_iter().flatten();
        members.filter_map(Json::as_str).map(String::from).collect()
    }

    pub fn ttl(&self, name: &str) -> Result<Ttl, Error> {
        Ttl::read(&Value::of(&self.0[name])?)
    }

    pub fn usage(&self, name: &str) -> Result<Option<Usage>, Error> {
        self.0.get(name).map(|usage| Usage::read_final(&Value::of(usage)?)).transpose()
    }

    pub fn amount(&self, name: &str) -> Result<Option<Amount>, Error> {
        self.optional(name).map(str::parse).transpose()
    }

    pub fn key(&self, name: &str) -> Result<Key, Error> {
        Key::from_pem(self.text(name)?)
    }

    pub fn mandate(&self, ledger: &Ledger) -> Result<Mandate, Error> {
        ledger.hold(self.text("chain")?, self.key("key")?)
    }
}
