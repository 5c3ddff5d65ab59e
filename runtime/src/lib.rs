//! Mandat decides whether an AI agent may make one exact tool call, and makes sure that a tree of
//! agents never holds or spends more than its root was given.
//!
//! ```
//! use mandat::{Draft, Key, Ledger, Mapping};
//! use serde_json::{Value, json};
//!
//! let org = Key::generate();
//! let ledger = Ledger::memory([org.public()])?;
//! let draft = Draft::new("agent:buyer").sponsor("team:plant-7").ttl("8h");
//! let buyer = ledger.issue(&org, draft.actions(["pay"]).currency("EUR").max_budget("100"))?;
//! let helper = buyer.delegate(Draft::new("agent:helper").max_budget("30"))?;
//!
//! let pay = ledger
//!     .guard("pay", |_order: Value, _run| Ok::<_, std::io::Error>("paid"))
//!     .mapping(Mapping::parse(r#"{"amount": "{euros}", "currency": "EUR"}"#)?);
//!
//! assert_eq!(pay.call(&helper, json!({"euros": 20}))?, "paid");
//! assert!(pay.call(&helper, json!({"euros": 20})).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used)]

#[cfg(feature = "bridge")]
pub mod bridge;
mod cache;
mod clock;
pub mod files;
mod gate;
mod guard;
mod key;
mod ledger;
mod mandate;
mod operator;
mod permit;
pub mod store;
#[cfg_attr(target_family = "wasm", path = "system_wasm.rs")]
mod system;
pub mod testing;
mod world;

pub use clock::{Clock, SystemClock};
pub use guard::{Attempt, Guard, GuardError, Run};
pub use key::{Key, approve};
pub use ledger::Ledger;
pub use mandate::Mandate;
pub use permit::{Denied, Permit};

pub use mandat_core::ledger::{
    Balance, Event, EventKind, Explanation, MeterBalance, Outcome, Release, Reservation,
    Revocation, Standing, State, Status, Target, Tree,
};
pub use mandat_core::mandate::{ApprovalRule, Authority, Bound, DelegateOnly, Link, Origin, Terms};
pub use mandat_core::{
    Amount, Call, CallSummary, Change, Decision, DecisionId, Difference, Digest, Draft, Effect,
    Error, Fact, Facts, Intent, Issue, MandateId, Mapping, Names, NoCache, NormalDraft, PublicCode,
    PublicKey, PublicView, Reason, ReservationId, Signer, Text, Time, Total, Ttl, VerifiedCall,
    VerifiedChain, VerifiedLink, diff, json, limits,
};

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct ManualExamplesRun;
