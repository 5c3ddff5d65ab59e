//! Every rule of Mandat, written once. No I/O, clock or randomness: those are parameters.
//!
//! Data flows one way. Bytes become a strict [`json::Value`], then typed values such as a
//! [`Chain`], then verified values such as a [`VerifiedCall`], then a [`Decision`] with the
//! records that it changes (see [`ledger`]). Applications use the `mandat` crate instead.

#![no_std]
#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used)]

extern crate alloc;

mod amount;
mod approval;
mod call;
mod chain;
mod decision;
mod digest;

mod draft;
mod error;
mod facts;
pub mod json;
mod jws;
mod key;
pub mod ledger;
pub mod limits;
mod link;
pub mod mandate;
mod mapping;
mod narrowing;
mod proof;
mod reason;
mod scope;
mod template;
mod text;
mod time;

pub use amount::{Amount, Total};
pub use approval::sign_approval;
pub use call::{Call, CallSummary, VerifiedCall};
pub use chain::{Chain, ChainCache, NoCache, VerifiedChain};
pub use decision::{Decision, DecisionId, Effect, PublicView, ReservationId};
pub use digest::{AccountId, Digest, MandateId};
pub use draft::{Draft, NormalDraft};
pub use error::{Error, Issue};
pub use facts::{Fact, Facts, Names};
pub use jws::Stamp;
pub use key::{PrivateKey, PublicKey, Signer};
pub use link::VerifiedLink;
pub use mapping::Mapping;
pub use narrowing::{Change, Difference, diff};
pub use proof::{Intent, sign_proof};
pub use reason::{PublicCode, Reason};
pub use text::{Text, without_bom};
pub use time::{Time, Ttl};
