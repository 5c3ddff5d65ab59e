//! The mandates. Each run of orders has a purse of its own under one root, with too little for
//! them all, so that budgets keep running out and there is always work.

use crate::gate::ACTION;
use mandat::{Draft, Error, Key, Ledger, Mandate, MandateId};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Mutex};

pub const ORDERS_A_PURSE: u64 = 16;
pub const EUROS_A_PURSE: u64 = 140;

/// A mandate with its key, as it is sent to a gate.
#[derive(Clone, Serialize, Deserialize)]
pub struct Holder {
    pub id: MandateId,
    pub chain: String,
    seed: [u8; 32],
}

impl Holder {
    /// It has no ledger, so it only signs.
    pub fn mandate(&self) -> Result<Mandate, Error> {
        Mandate::new(&self.chain, Key::from_seed(&self.seed))
    }

    /// A child with a new key.
    pub fn child(&self, draft: Draft) -> Result<Holder, Error> {
        Holder::new(draft, |draft| self.mandate()?.share(draft))
    }

    fn new(
        draft: Draft,
        sign: impl FnOnce(Draft) -> Result<Mandate, Error>,
    ) -> Result<Holder, Error> {
        let seed = std::array::from_fn(|_| fastrand::u8(..));
        let mandate = sign(draft.proof_key(Key::from_seed(&seed).public()))?;
        Ok(Holder { id: mandate.id(), chain: mandate.chain(), seed })
    }
}

pub struct Purses {
    pub root: Holder,
    opened: Mutex<BTreeMap<u64, Holder>>,
}

impl Purses {
    /// Makes the ledger and closes it again, so that only gates have it open when they die.
    pub fn create(location: &str) -> Result<Purses, Error> {
        let organisation = Key::generate();
        let ledger = Ledger::create(location, [organisation.public()])?;
        let draft = Draft::new("agent:buyer").sponsor("team:plant-7").ttl("24h").actions([ACTION]);
        let draft = draft.currency("EUR").max_budget("100000000");
        let root = Holder::new(draft, |draft| ledger.issue(&organisation, draft))?;
        Ok(Purses { root, opened: Mutex::default() })
    }

    pub fn of_order(&self, number: u64) -> Result<Holder, Error> {
        let (mut opened, purse) = (self.opened.lock().unwrap(), number / ORDERS_A_PURSE);
        if let Some(holder) = opened.get(&purse) {
            return Ok(holder.clone());
        }
        let holder = self.root.child(Draft::new("agent:purse").max_budget(EUROS_A_PURSE))?;
        opened.insert(purse, holder.clone());
        Ok(holder)
    }

    pub fn all(&self) -> Vec<(u64, MandateId)> {
        self.opened.lock().unwrap().iter().map(|(purse, holder)| (*purse, holder.id)).collect()
    }
}
