//! The commands of whoever has a private key: issue, delegate, sign, approve.

use crate::arguments::{CallOptions, DraftOptions, Holder, KeyCommand};
use crate::report::Report;
use crate::{input, words};
use mandat::json::{Dialect, Value, to_text};
use mandat::{
    Digest, Draft, Error, Facts, Intent, Key, Ledger, Mandate, Mapping, NoCache, Ttl, VerifiedCall,
};
use serde_json::json;
use std::path::{Path, PathBuf};

pub fn key(command: KeyCommand) -> Result<Report, Error> {
    let public = match command {
        KeyCommand::Show { file } => input::public_key_in(&file)?,
        KeyCommand::New { file } => {
            let key = Key::generate();
            key.save(file)?;
            key.public()
        }
    };
    Report::new(&json!({"key": public}), public)
}

pub fn issue(
    ledger: &Ledger,
    key: &Path,
    sponsor: Option<String>,
    options: DraftOptions,
) -> Result<Report, Error> {
    let draft = sponsor.into_iter().fold(draft(options)?, Draft::sponsor);
    signed(&ledger.issue(&Key::load(key)?, draft)?, "")
}

pub fn delegate(
    parent: &Holder,
    ledger: Option<PathBuf>,
    share: bool,
    options: DraftOptions,
) -> Result<Report, Error> {
    let ledger = ledger.map(Ledger::open).transpose()?;
    let (parent, draft) = (input::mandate(parent, ledger.as_ref())?, draft(options)?);
    let child = if share { parent.share(draft)? } else { parent.delegate(draft)? };
    let unallocated = "\nWith no --ledger, nothing is set aside for it until `mandat allocate`.";
    signed(&child, if ledger.is_none() && !share { unallocated } else { "" })
}

pub fn sign(options: CallOptions) -> Result<Report, Error> {
    let mandate = input::mandate(&options.holder, None)?;
    let args = from_json("--args", &options.args, |args| Ok(args.into_owned()))?;
    let mapping = options
        .mapping
        .map(|text| from_json("--mapping", &text, |value| Mapping::read(value.object()?)));
    let facts = options
        .facts
        .map(|text| from_json("--facts", &text, |value| Facts::read(&value, Dialect::Draft)));
    let mapping = mapping.transpose()?.unwrap_or_default();
    let intent = Intent {
        action: &options.action,
        args: &args,
        audience: options.audience.as_deref(),
        purpose: options.purpose.as_deref(),
        idempotency_key: options.idempotency_key.as_deref(),
    };
    let mut call = mandate.call(intent, mapping.facts(&args, facts.transpose()?)?)?;
    call.approvals = options.approvals.iter().map(input::text).collect::<Result<_, _>>()?;
    call.repeatable = mapping.is_repeatable();
    Report::data(&call, to_text(&call)?)
}

pub fn approve(key: Option<&Path>, call: &str, ttl: Ttl) -> Result<Report, Error> {
    let key = key.map(Key::load).transpose()?;
    let (digest, what) = if call.starts_with("sha256:") {
        (call.parse()?, call.into())
    } else {
        to_approve(call, key.as_ref())?
    };
    let Some(key) = key else {
        return Ok(Report::new(&json!({"approves": digest}), what)?
            .remark("Nothing is approved yet: add --key PEM."));
    };
    let approval = mandat::sign_approval(&key, digest, ttl)?;
    let report = Report::data(&json!({"approval": approval, "approves": digest}), approval)?;
    Ok(report.remark(format!("Approved for one use within {ttl}: {what}")))
}

/// The digest of the call in a file, and the call in words.
fn to_approve(path: &str, key: Option<&Key>) -> Result<(Digest, String), Error> {
    let text = input::text(path)?;
    let value = Value::parse(text.as_bytes())?;
    let call = VerifiedCall::from_value(&value, &NoCache, &Default::default())?;
    if let Some(key) = key.map(Key::public).filter(|key| {
        !call
            .chain()
            .leaf()
            .authority()
            .approval
            .iter()
            .any(|rule| rule.quorum.approvers.contains(key))
    }) {
        return Err(Error::malformed(format!("no approval rule of this call's chain names {key}"))
            .under("--key"));
    }
    let args = to_text(&value.object()?.get("args"))?;
    Ok((
        call.summary().input_digest,
        format!("{}\n  args          {args}", words::call(call.summary())),
    ))
}

fn draft(options: DraftOptions) -> Result<Draft, Error> {
    let DraftOptions { draft, subject, proof_key, ttl, actions, currency, max_budget, max_uses } =
        options;
    let mut draft =
        draft.map(|path| Draft::parse(input::bytes(path)?)).transpose()?.unwrap_or_default();
    let proof_key =
        proof_key.map(|key| input::public_key(&key).map_err(|error| error.under("--proof-key")));
    draft = proof_key.transpose()?.into_iter().fold(draft, Draft::proof_key);
    draft = subject.into_iter().fold(draft, Draft::subject);
    draft = ttl.into_iter().fold(draft, Draft::ttl);
    draft = currency.into_iter().fold(draft, Draft::currency);
    draft = max_budget.into_iter().fold(draft, Draft::max_budget);
    draft = max_uses.into_iter().fold(draft, Draft::max_uses);
    if !actions.is_empty() {
        draft = draft.actions(actions);
    }
    // The library would make a key, and it would be gone when the command ends.
    if !draft.names_holder() {
        draft.normalise()?;
        let cure = "is required: make the agent a key with `mandat key new FILE`, and pass --proof-key FILE";
        return Err(Error::malformed(cure).under("proof_key"));
    }
    Ok(draft)
}

fn signed(mandate: &Mandate, note: &str) -> Result<Report, Error> {
    let (subject, until) = (mandate.subject().escape_debug(), mandate.authority().expires_at);
    let report =
        Report::data(&json!({"mandate": mandate.id(), "chain": mandate.chain()}), mandate.chain())?;
    Ok(report.remark(format!("Signed {} for {subject}, until {until}.{note}", mandate.id())))
}

fn from_json<T>(
    option: &str,
    argument: &str,
    read: impl FnOnce(Value) -> Result<T, Error>,
) -> Result<T, Error> {
    input::json(argument)
        .and_then(|text| read(Value::parse(text.as_bytes())?))
        .map_err(|error| error.under(option))
}
