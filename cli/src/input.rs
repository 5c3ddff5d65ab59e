//! From what was typed to what it names: a file, a key, a mandate.

use crate::arguments::Holder;
use mandat::{
    Error, Key, Ledger, Mandate, MandateId, NoCache, PublicKey, Target, VerifiedChain, files,
};
use std::{io, path::Path};

pub const STDIN: &str = "-";

pub fn bytes(path: impl AsRef<Path>) -> Result<Vec<u8>, Error> {
    match path.as_ref() {
        path if path == Path::new(STDIN) => {
            files::read_from(io::stdin()).map_err(|error| files::failed(path, &error))
        }
        path => files::read(path),
    }
}

/// A file's text, without what editors and shells put around it.
pub fn text(path: impl AsRef<Path>) -> Result<String, Error> {
    files::bare_text(&bytes(path)?).map(String::from)
}

/// JSON as it was typed, or else `@` and its file.
pub fn json(argument: &str) -> Result<String, Error> {
    match argument.strip_prefix('@') {
        Some(path) => text(path),
        None if Path::new(argument).is_file() => {
            Err(Error::malformed(format!("takes JSON: for the file, write @{argument}")))
        }
        None => Ok(argument.into()),
    }
}

pub fn chain(path: impl AsRef<Path>) -> Result<VerifiedChain, Error> {
    VerifiedChain::from_text(&text(path)?, &NoCache)
}

pub fn mandate(holder: &Holder, ledger: Option<&Ledger>) -> Result<Mandate, Error> {
    let (chain, key) = (text(&holder.chain)?, Key::load(&holder.key)?);
    match ledger {
        Some(ledger) => ledger.hold(&chain, key),
        None => Mandate::new(&chain, key),
    }
}

pub fn public_key(argument: &str) -> Result<PublicKey, Error> {
    if Path::new(argument).is_file() {
        return public_key_in(argument.as_ref());
    }
    argument.parse().map_err(|_| {
        Error::malformed(
            "is neither a file that exists nor a public key (\"ed25519:\" and 43 characters)",
        )
    })
}

pub fn public_keys(arguments: &[String]) -> Result<Vec<PublicKey>, Error> {
    arguments.iter().map(|argument| public_key(argument)).collect()
}

pub fn public_key_in(path: &Path) -> Result<PublicKey, Error> {
    Key::load(path)
        .map(|key| key.public())
        .or_else(|error| PublicKey::from_pem(&text(path)?).map_err(|_| error))
}

pub fn mandate_id(argument: &str) -> Result<MandateId, Error> {
    MandateId::to_look_up(argument).or_else(|error| leaf_in(argument).unwrap_or(Err(error)))
}

pub fn target(argument: &str) -> Result<Target, Error> {
    argument.parse().or_else(|error| match public_key_in(argument.as_ref()) {
        Ok(key) => Ok(Target::Key(key)),
        Err(_) => leaf_in(argument).map_or(Err(error), |leaf| leaf.map(Target::Mandate)),
    })
}

fn leaf_in(path: &str) -> Option<Result<MandateId, Error>> {
    Path::new(path).exists().then(|| chain(path).map(|chain| chain.leaf().id()))
}
