//! The fixed keys, digests, and compact JWS: sound, or damaged in a named way.

use anyhow::{Result, bail};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ed25519_dalek::{Signer, SigningKey};
use sha2::{Digest, Sha256};

/// Two organisations, holders, and approvers.
pub const KEYS: [&str; 11] = ["org", "rival", "a", "b", "c", "d", "e", "f", "x", "y", "z"];

/// What comes before the 32 secret bytes of an Ed25519 key in PKCS#8 (RFC 8410).
const PKCS8: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

/// The order of the curve's group, little-endian (RFC 8032).
const ORDER: &[u8; 32] =
    b"\xed\xd3\xf5\x5c\x1a\x63\x12\x58\xd6\x9c\xf7\xa2\xde\xf9\xde\x14\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x10";

fn key(name: &str) -> SigningKey {
    SigningKey::from_bytes(&Sha256::digest(format!("mandat test key {name}")).into())
}

pub fn public(name: &str) -> String {
    format!("ed25519:{}", URL_SAFE_NO_PAD.encode(key(name).verifying_key()))
}

pub fn pem(name: &str) -> String {
    let body = STANDARD.encode([PKCS8, key(name).as_bytes()].concat());
    format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n")
}

pub fn digest(text: &str) -> String {
    spelled(&Sha256::digest(text))
}

pub fn spelled(hash: &[u8]) -> String {
    hash.iter().fold("sha256:".into(), |hex, byte| format!("{hex}{byte:02x}"))
}

/// The JWS and its id.
pub fn sign(header: &str, payload: &str, by: &str, damage: Option<&str>) -> Result<[String; 2]> {
    let input = [header, payload].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    let mut signature = key(by).sign(input.as_bytes()).to_bytes();
    match damage {
        Some("flipped_bit") => signature[40] ^= 1,
        Some("unreduced_scalar") => {
            let mut carry = 0;
            for (byte, order) in signature[32..].iter_mut().zip(ORDER) {
                [*byte, carry] =
                    (u16::from(*byte) + u16::from(*order) + u16::from(carry)).to_le_bytes();
            }
        }
        // The neutral point and zero, which satisfy the equation for the neutral point as a key.
        Some("small_order") => signature = std::array::from_fn(|index| u8::from(index == 0)),
        _ => {}
    }
    let mut signature = URL_SAFE_NO_PAD.encode(signature);
    match damage {
        Some("padding") => signature += "==",
        Some("spare_bits") => {
            let last = signature.split_off(signature.len() - 1);
            signature.extend(last.bytes().map(|letter| char::from(letter + 1)));
        }
        Some("fourth_part") => signature += ".AAAA",
        Some("flipped_bit" | "unreduced_scalar" | "small_order") | None => {}
        Some(other) => bail!("there is no damage called {other}"),
    }
    Ok([format!("{input}.{signature}"), digest(&input)])
}
