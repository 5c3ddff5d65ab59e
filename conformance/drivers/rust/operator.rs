//! Trust, approvals and snapshots.

use crate::answers;
use crate::request::Request;
use mandat::{Error, Ledger, Target};
use serde_json::{Value as Json, json};

/// The requests whose answer is empty.
pub fn change(ledger: &Ledger, verb: &str, request: &Request) -> Result<(), Error> {
    match verb {
        "revoke" => ledger.revoke(request.parsed::<Target>("target")?).map(drop),
        "suspend" => ledger.suspend(request.parsed::<Target>("target")?).map(drop),
        "resume" => ledger.resume(request.parsed::<Target>("target")?).map(drop),
        "add_root" => ledger.add_root(request.parsed("key")?),
        "remove_root" => ledger.remove_root(request.parsed("key")?),
        "register_agent" => ledger.register_agent(
            request.text("subject")?,
            request.list("keys")?,
            request.optional("version"),
        ),
        "block" => ledger.block(request.text("name")?),
        "unblock" => ledger.unblock(request.text("name")?),
        "submit_approval" => ledger.submit_approval(request.text("approval")?).map(drop),
        "reject" => {
            ledger.reject(request.parsed("input_digest")?, request.optional("note")).map(drop)
        }
        "refresh" => ledger.refresh(request.text("snapshot")?),
        other => Err(Error::malformed(format!("the protocol has no {other}"))),
    }
}

pub fn rotate_root(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    let (old, new) = (request.parsed("old")?, request.parsed("new")?);
    Ok(json!({"until": ledger.rotate_root(old, new, request.ttl("overlap")?)?}))
}

pub fn sign_approval(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    let (key, digest) = (request.key("key")?, request.parsed("input_digest")?);
    Ok(json!({"approval": ledger.sign_approval(&key, digest, request.ttl("ttl")?)?}))
}

pub fn approval_requests(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    let waiting = match request.optional("input_digest") {
        Some(digest) => vec![ledger.approval_request(digest.parse()?)?],
        None => ledger.approval_requests()?,
    };
    Ok(json!({"requests": waiting.iter().map(answers::approval_request).collect::<Json>()}))
}

pub fn snapshot(ledger: &Ledger, request: &Request) -> Result<Json, Error> {
    let (revocations, trust) = (request.ttl("revocations_ttl")?, request.ttl("trust_ttl")?);
    Ok(json!({"snapshot": ledger.snapshot(&request.key("key")?, revocations, trust)?}))
}
