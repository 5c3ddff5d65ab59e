//! What time and revocation leave to be done, and gates that disagree about the time.

use crate::forger::budget;
use crate::load::{dying_at, rich_root, under_load};
use crate::scene::{START, Scene};
use crate::site::{Site, assert_sound, on_both_stores};
use mandat::testing::TestClock;
use mandat::{Ledger, Time};
use mandat_testbed::{Database, Server};
use serde_json::json;
use std::panic::{AssertUnwindSafe, catch_unwind};

const NONCES: &str = "SELECT key FROM records WHERE key LIKE 'nonce/%'";
const CASCADES: &str = "SELECT key FROM records WHERE key LIKE 'cascade/%'";

fn remembers_any(site: &Site, nonces: &str) -> bool {
    let kept = site.sql(NONCES);
    nonces.lines().any(|nonce| kept.contains(nonce))
}

#[test]
fn a_proof_that_a_fast_gate_forgot_does_not_work_again_on_a_slow_one() {
    on_both_stores(|site| {
        let slow = site.create();
        let (root, clock) = (slow.root(json!({})), TestClock::new(Time(START + 1000)));
        let fast =
            Scene { clock, ..site.gate(&slow) }.through(Ledger::open(&site.location).unwrap());
        let call = slow.pay(&root, 1).text();
        assert_eq!([slow.verdict(&call), slow.verdict(&call)], ["allow", "REPLAY"]);
        let nonces = site.sql(NONCES);
        assert!(remembers_any(site, &nonces));

        assert!(fast.verdict(&call).starts_with("PROOF_EXPIRED"));
        fast.pay(&root, 1).spend();
        assert!(!remembers_any(site, &nonces));
        assert_eq!(slow.verdict(&call), "PROOF_EXPIRED");
        slow.clock.advance(1);
        assert_eq!(slow.pay(&root, 1).verdict(), "allow");
        assert_sound(&slow.ledger);
    });
}

#[test]
fn nonces_are_forgotten_while_gates_are_busy() {
    let Some(_) = Database::named() else { return };
    let server = Server::start().unwrap();
    // As on a slow disk, some call is nearly always in the middle of its commit.
    server
        .database()
        .sql("ALTER ROLE admin SET commit_delay = 10000; ALTER ROLE admin SET commit_siblings = 2")
        .unwrap();
    let site = Site::at(&server.database().url);
    let scene = site.create();
    let callers = [(); 12].map(|()| rich_root(&scene));
    for root in &callers {
        scene.pay(root, 1).spend();
    }
    let nonces = site.sql(NONCES);
    // These proofs outlive the step of the clock.
    let call = |root: &_| scene.pay(root, 1).proof(json!({"expires_at": START + 300})).verdict();
    let (is_kept, _) = under_load(&callers, call, || {
        scene.clock.advance(125);
        (0..1000).all(|_| {
            call(&callers[0]);
            remembers_any(&site, &nonces)
        })
    });
    assert!(!is_kept);
}

#[test]
fn a_big_revocation_stops_its_tree_at_once_and_holds_up_no_denial_in_another() {
    on_both_stores(|site| {
        let scene = site.create();
        let (root, other) = (rich_root(&scene), scene.root(json!({})));
        let children: Vec<_> = (0..100).map(|_| scene.allocated(&root, budget(1))).collect();
        // The revoking gate dies as soon as the revocation stands, and leaves the stamping undone.
        let died = (0..20).any(|step| {
            let ledger = scene.ledger.with_clock(dying_at(step));
            catch_unwind(AssertUnwindSafe(|| ledger.revoke(root.id))).ok();
            !site.sql(CASCADES).is_empty()
        });
        assert!(died);

        assert_eq!(scene.pay(&children[99], 1).verdict(), "REVOKED");
        assert_eq!(scene.pay(&other, 101).verdict(), "BUDGET_EXCEEDED");
        assert_ne!(site.sql(CASCADES), "");
        assert_eq!(scene.budget_left(&root), "1000000");
        assert_sound(&scene.ledger);
    });
}
