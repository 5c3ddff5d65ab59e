//! Renewing a mandate and rotating a root key refill nothing.

use crate::forger::{Holder, budget, patched, uses};
use crate::quotas::{quota, taking};
use crate::scene::{END, count, on_every_store, outcome, ttl};
use mandat::{Draft, Key, Time};
use serde_json::{Value, json};

/// The terms, for an hour more on the account of `first`.
pub fn renewing(first: &Holder, terms: Value) -> Value {
    patched(json!({"renews": first.id, "expires_at": END + 3600}), terms)
}

#[test]
fn the_old_and_the_new_link_draw_on_one_account() {
    for (terms, refusal) in [
        (budget(30), "BUDGET_EXCEEDED"),
        (uses(3), "USES_EXHAUSTED"),
        (quota(json!({"meter": "uses", "limit": "3"})), "QUOTA_EXCEEDED"),
    ] {
        on_every_store(|scene| {
            let old = scene.root(terms.clone());
            scene.pay(&old, 10).spend();
            let [new, newer] = [(); 2].map(|()| scene.root(renewing(&old, terms.clone())));
            let verdicts =
                scene.race(&[&old, &new, &new, &newer].map(|it| scene.pay(it, 10).text()));
            assert_eq!((count(&verdicts, "allow"), count(&verdicts, refusal)), (2, 2));
        });
    }
}

#[test]
fn a_renewal_that_restates_a_quota_does_not_refill_it() {
    on_every_store(|scene| {
        let both = json!({"actions": ["pay", "search"]});
        let old = scene.root(patched(quota(both.clone()), both));
        taking(scene, &old, 100).spend();
        let narrower = scene.root(renewing(&old, quota(json!({"actions": ["pay"]}))));
        assert_eq!(taking(scene, &narrower, 100).verdict(), "CHAIN_BROKEN");
    });
}

#[test]
fn a_link_cannot_claim_an_account_that_is_not_in_its_place_or_change_its_limits() {
    on_every_store(|scene| {
        let (root, other) = (scene.root(json!({})), scene.root(json!({})));
        let child = scene.allocated(&root, budget(40));
        let renewed = scene.root(renewing(&root, json!({})));
        assert_eq!(scene.allocate(&renewed), "ok");
        let as_child = patched(budget(40), json!({"renews": child.id}));
        for claim in [
            scene.root(renewing(&other, json!({}))),
            scene.root(renewing(&renewed, json!({}))),
            scene.root(renewing(&root, budget(101))),
            scene.root(renewing(&root, uses(1))),
            scene.root(renewing(&root, json!({"sponsor": "team:other"}))),
            scene.root(renewing(&root, json!({"constraints": {"currency": "USD"}}))),
            scene.root(renewing(&child, budget(40))),
            root.child(json!({"renews": root.id})),
            child.child(as_child.clone()),
            other.child(as_child),
        ] {
            assert_eq!(
                [scene.pay(&claim, 0).verdict(), scene.allocate(&claim)],
                ["CHAIN_BROKEN"; 2]
            );
        }
    });
}

#[test]
fn an_allocation_lasts_as_long_as_its_latest_renewal_and_is_not_made_twice() {
    on_every_store(|scene| {
        let root = scene.root(json!({}));
        let child = scene.allocated(&root, budget(40));
        scene.pay(&child, 15).spend();
        let new_root = scene.root(renewing(&root, json!({})));
        let terms = renewing(&child, patched(budget(40), json!({"expires_at": END + 600})));
        let new_child = scene.allocated(&new_root, terms);
        let left = || [&new_root, &new_child].map(|it| scene.budget_left(it));
        assert_eq!(left(), ["60", "25"]);

        scene.clock.set(Time(END));
        assert_eq!(scene.pay(&child, 1).verdict(), "EXPIRED");
        assert_eq!(left(), ["60", "25"]);
        scene.clock.set(Time(END + 600));
        assert_eq!(scene.budget_left(&new_root), "85");

        let again = scene.allocated(&new_root, renewing(&child, budget(40)));
        assert_eq!(scene.budget_left(&new_root), "60");
        assert_eq!(scene.pay(&again, 26).verdict(), "BUDGET_EXCEEDED");
    });
}

#[test]
fn revoking_or_suspending_either_link_stops_both_and_no_renewal_revives_them() {
    on_every_store(|scene| {
        for target in 0..2 {
            let root = scene.root(json!({"expires_at": END + 3600}));
            let old = scene.allocated(&root, patched(budget(40), json!({"expires_at": END})));
            let new = scene.allocated(&root, renewing(&old, budget(40)));
            let (id, later) = ([old.id, new.id][target], root.child(renewing(&old, budget(40))));
            let verdicts = || [&old, &new, &later].map(|it| scene.pay(it, 1).verdict());
            scene.ledger.suspend(id).unwrap();
            assert_eq!(verdicts(), ["SUSPENDED"; 3]);
            scene.ledger.revoke(id).unwrap();
            assert_eq!(verdicts(), ["REVOKED"; 3]);
            assert_eq!(scene.budget_left(&root), "100");
        }
    });
}

#[test]
fn the_library_renews_a_tree_from_the_top_and_keeps_its_holders() {
    on_every_store(|scene| {
        let root = scene.issue(json!({}));
        let child = root.delegate(Draft::new("agent:child").max_budget(40)).unwrap();
        let mapping = mandat::Mapping::parse(r#"{"amount": 15, "currency": "EUR"}"#).unwrap();
        let pay = scene.ledger.guard("pay", |_: u8, _| Ok::<_, ()>(())).mapping(mapping);
        pay.call(&child, 1).unwrap();
        scene.clock.set(Time(END + 1));
        let root = scene.ledger.renew(&scene.org, &root, ttl("1h")).unwrap();
        let child = root.renew(&child, ttl("1h")).unwrap();
        pay.call(&child, 2).unwrap();
        assert_eq!(child.balance().unwrap().budget.available.to_string(), "10");
    });
}

#[test]
fn a_rotated_key_is_trusted_for_the_overlap_and_its_revocation_spares_what_was_renewed() {
    on_every_store(|scene| {
        let (old, new) = (&scene.org, Key::generate());
        let (kept, dropped) = (scene.root(json!({})), scene.root(json!({})));
        scene.pay(&kept, 60).spend();
        scene.govern(json!({}));
        let until = scene.ledger.rotate_root(old.public(), new.public(), ttl("10m")).unwrap();
        assert_eq!(scene.ledger.rotate_root(old.public(), new.public(), ttl("1h")).unwrap(), until);
        let renewed = scene.root_signed_by(&new, renewing(&kept, json!({})));
        assert_eq!(scene.allocate(&renewed), "ok");
        scene.clock.set(until.minus(1));
        assert_eq!(scene.pay(&dropped, 0).verdict(), "allow");
        scene.clock.set(until);
        assert_eq!(scene.pay(&dropped, 0).verdict(), "ROOT_UNTRUSTED");
        assert_eq!(scene.ledger.roots().unwrap(), [new.public()]);
        assert_eq!(scene.pay(&renewed, 41).verdict(), "BUDGET_EXCEEDED");

        assert_eq!(scene.activation(&new, json!({"version": 2})), "ok");
        scene.ledger.revoke(old.public()).unwrap();
        assert_eq!(scene.pay(&renewed, 40).verdict(), "allow");
        let too_late = scene.root_signed_by(&new, renewing(&dropped, json!({})));
        assert_eq!(outcome(scene.ledger.allocate(&too_late.chain)), "REVOKED");
    });
}

#[test]
fn a_quota_that_a_renewal_added_is_not_refilled_by_the_next() {
    on_every_store(|scene| {
        let first = scene.root(json!({}));
        assert_eq!(scene.allocate(&first), "ok");
        let [second, third] =
            ["1h", "2h"].map(|per| scene.root(renewing(&first, quota(json!({"per": per})))));
        taking(scene, &second, 100).spend();
        assert_eq!(taking(scene, &third, 100).verdict(), "CHAIN_BROKEN");
    });
}

#[test]
fn a_renewal_that_restates_a_running_total_does_not_start_it_again() {
    on_every_store(|scene| {
        let approvers = [Key::generate().public()];
        let terms = |actions| {
            let rule = json!({"actions": actions, "above_total": "30", "approvers": approvers, "required": 1});
            json!({"actions": actions, "constraints": {"approval": [rule]}})
        };
        let old = scene.root(terms(json!(["pay", "search"])));
        scene.pay(&old, 30).spend();
        let narrower = scene.root(renewing(&old, terms(json!(["pay"]))));
        assert_eq!(scene.pay(&narrower, 30).verdict(), "CHAIN_BROKEN");
    });
}
