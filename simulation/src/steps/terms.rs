//! Random terms of a mandate, once for the model and once as a draft.

use crate::episode::Episode;
use crate::model::{Account, EUROS, Quota, USES};
use mandat::{Draft, Key};
use serde_json::json;

pub const ACTION: &str = "order";
pub const METERS: [&str; 3] = ["amount", "uses", "tokens"];
pub const DEPTH: usize = 4;

impl Episode<'_> {
    pub(super) fn draw_account(&mut self, parent: Option<usize>) -> Account {
        let mut account = Account { path: vec![self.model.accounts.len()], ..Account::default() };
        match parent.map(|parent| &self.model.accounts[parent]) {
            Some(above) => {
                (account.sponsor, account.limit) = (above.sponsor, above.limit);
                account.path.extend(&above.path);
            }
            None => account.sponsor = self.rng.usize(..2),
        }
        for (meter, most, percent) in [(EUROS, 600, 65), (USES, 30, 40)] {
            let most = account.limit[meter].unwrap_or(most);
            account.stated[meter] = self.chance(percent) || parent.is_none() && meter == EUROS;
            if account.stated[meter] {
                account.limit[meter] = Some(self.rng.i64(most / 5..=most));
            }
        }
        // A child may not state more than its parent, so quotas shrink with depth.
        let (meter, height) = (self.rng.usize(..3), (DEPTH + 2 - account.path.len()) as i64);
        let per_minute = self.chance(60);
        let limit = [15, 1, 30][meter] * height * if per_minute { 1 } else { 3 };
        account.quota = self.chance(35).then_some(Quota { meter, limit, per_minute });
        account.approval = self.chance(20).then(|| (self.rng.i64(5..25), self.rng.usize(1..=2)));
        account
    }

    pub(super) fn draft(&self, account: &Account, holder: &Key) -> Draft {
        let mut draft = Draft::new(format!("agent:{}", account.path[0])).proof_key(holder.public());
        if account.path.len() == 1 {
            draft = draft.sponsor(format!("team:{}", account.sponsor)).currency("EUR");
            draft = draft.actions([ACTION]).set("audiences", "any");
            draft = draft.max_delegation_depth(DEPTH as u64);
        }
        for (meter, name) in [(EUROS, "max_budget"), (USES, "max_uses")] {
            if account.stated[meter] {
                draft = draft.set(name, account.limit[meter]);
            }
        }
        if let Some(Quota { meter, limit, per_minute }) = account.quota {
            let mut quota = json!({"meter": METERS[meter], "limit": limit});
            if per_minute {
                quota["per"] = json!("1m");
            }
            draft = draft.set("quotas", [quota]);
        }
        if let Some((above, required)) = account.approval {
            let keys = self.approvers.each_ref().map(Key::public);
            let rule =
                json!({"actions": "any", "above": above, "approvers": keys, "required": required});
            draft = draft.set("approval", [rule]);
        }
        draft
    }
}
