//! What a ledger must do, written from the docs. It imports nothing of Mandat and keeps no counter:
//! each balance is worked out afresh from the list of reservations.
//!
//! Each rule is told the reason codes that the ledger answered, none for a yes, and fails if they
//! are not its own.

mod calls;
mod capacity;

pub use calls::{Approval, Call, Proof, Reservation, State};
pub use capacity::{Account, Link, Quota};

use anyhow::{Result, ensure};

/// Indices into [`Amounts`].
pub const EUROS: usize = 0;
pub const USES: usize = 1;
pub const TOKENS: usize = 2;

pub type Amounts = [i64; 3];
pub type Codes<'a> = &'a [&'static str];

#[derive(Clone, Default)]
pub struct Model {
    /// The clock of the gate that is acting.
    pub now: u64,
    /// The latest time that any gate has shown.
    horizon: u64,
    pub accounts: Vec<Account>,
    pub links: Vec<Link>,
    pub proofs: Vec<Proof>,
    pub approvals: Vec<Approval>,
    pub reservations: Vec<Reservation>,
}

impl Model {
    pub fn set_time(&mut self, now: u64) {
        (self.now, self.horizon) = (now, self.horizon.max(now));
    }

    /// The model once all that is due has lapsed. A ledger may put that off, but not past an
    /// answer that hangs on it.
    pub fn caught_up(&self) -> Model {
        let mut model = self.clone();
        for (index, account) in model.accounts.iter_mut().enumerate() {
            account.allocated &= !self.has_ended(index);
        }
        for due in model.reservations.iter_mut().filter(|it| it.is_due(self.now)) {
            due.state = State::Expired;
        }
        model
    }
}

/// Checks that the answer names the first refusal that applies, and is a yes if none does.
fn judge(codes: Codes, refusals: &[(&'static str, bool)]) -> Result<Option<&'static str>> {
    let first = refusals.iter().find_map(|(code, applies)| applies.then_some(*code));
    let agrees = first.map_or(codes.is_empty(), |code| codes.contains(&code));
    ensure!(agrees, "the model answers {}", first.unwrap_or("yes"));
    Ok(first)
}
