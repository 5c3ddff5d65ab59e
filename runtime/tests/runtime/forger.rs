//! Signs any JSON as a link, proof or approval, with none of the product's checks in the way.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use mandat::{Digest, Key, MandateId, Signer};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU64, Ordering};

/// In a patch, removes the field. `null` cannot, because it has a meaning of its own.
pub const ABSENT: &str = "<absent>";

pub fn patched(mut base: Value, patch: Value) -> Value {
    let (Value::Object(fields), Value::Object(changes)) = (&mut base, &patch) else { return patch };
    for (name, change) in changes {
        let before = fields.remove(name).unwrap_or(Value::Null);
        if change != ABSENT {
            fields.insert(name.clone(), patched(before, change.clone()));
        }
    }
    base
}

pub fn unique() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub fn sign(typ: &str, payload: Value, key: &Key) -> String {
    let header = json!({"alg": "Ed25519", "typ": typ, "kid": key.public()});
    let payload = patched(json!({"v": 1, "nonce": format!("{:022}", unique())}), payload);
    let input = [header, payload].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{input}.{}", URL_SAFE_NO_PAD.encode(key.sign(input.as_bytes()).unwrap()))
}

/// The same text under a signature that was made for something else.
pub fn with_wrong_signature(signed: &str) -> String {
    let signature = Key::generate().sign(b"something else").unwrap();
    format!("{}.{}", signed.rsplit_once('.').unwrap().0, URL_SAFE_NO_PAD.encode(signature))
}

pub fn approval(approver: &Key, approves: Digest, expires_at: u64) -> String {
    sign("mandat-approval", json!({"approves": approves, "expires_at": expires_at}), approver)
}

/// A chain, and the key that holds its leaf.
#[derive(Clone)]
pub struct Holder {
    pub chain: String,
    pub id: MandateId,
    pub key: Key,
}

impl Holder {
    pub fn link(above: Option<&Holder>, signer: &Key, key: Key, terms: Value) -> Holder {
        let mut payload = json!({"subject": "agent:any", "proof_key": key.public()});
        if let Some(above) = above {
            payload["parent"] = json!(above.id);
        }
        let link = sign("mandat-mandate", patched(payload, terms), signer);
        let id = Digest::of(link.rsplit_once('.').unwrap().0.as_bytes());
        let chain = above.map_or(link.clone(), |above| format!("{}~{link}", above.chain));
        Holder { chain, id: id.to_string().parse().unwrap(), key }
    }

    pub fn child(&self, terms: Value) -> Holder {
        self.child_for(&Key::generate(), terms)
    }

    pub fn child_for(&self, key: &Key, terms: Value) -> Holder {
        Holder::link(Some(self), &self.key, key.clone(), terms)
    }
}

pub fn budget(euros: u32) -> Value {
    json!({"constraints": {"max_budget": euros.to_string()}})
}

pub fn uses(count: u32) -> Value {
    json!({"constraints": {"max_uses": count}})
}
