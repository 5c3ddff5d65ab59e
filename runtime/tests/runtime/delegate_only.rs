//! Actions that a holder may pass on but not call.

use crate::forger::Holder;
use crate::scene::{Scene, on_every_store};
use mandat::Key;
use serde_json::{Value, json};

fn broker(scene: &Scene, to: Value) -> Holder {
    scene.root(json!({"actions": ["pay", "ask"], "delegate_only": {"actions": ["pay"], "to": to}}))
}

fn pay_by_name() -> Value {
    json!({"actions": ["pay"]})
}

#[test]
fn the_holder_calls_its_other_actions_but_not_the_marked_one() {
    on_every_store(|scene| {
        let broker = broker(scene, json!("any"));
        assert_eq!(scene.pay(&broker, 1).verdict(), "ACTION_NOT_ALLOWED");
        assert_eq!(scene.pay(&broker, 1).action("ask").verdict(), "allow");
    });
}

#[test]
fn a_child_gets_it_only_by_name_and_only_with_a_listed_key() {
    on_every_store(|scene| {
        let payer = Key::generate();
        let broker = broker(scene, json!([payer.public()]));
        let silent = broker.child_for(&payer, json!({}));
        assert_eq!(scene.pay(&silent, 1).action("ask").verdict(), "allow");
        for (holder, expected) in [
            (broker.child_for(&payer, pay_by_name()), "allow"),
            (broker.child(pay_by_name()), "AUTHORITY_AMPLIFICATION"),
            (silent.child_for(&payer, pay_by_name()), "AUTHORITY_AMPLIFICATION"),
            (silent, "ACTION_NOT_ALLOWED"),
        ] {
            assert_eq!(scene.pay(&holder, 1).verdict(), expected);
        }
    });
}

#[test]
fn at_any_depth_only_a_listed_key_calls_it_and_never_the_holders_own() {
    on_every_store(|scene| {
        let [first, second] = [(); 2].map(|()| Key::generate());
        let listed = broker(scene, json!([first.public(), second.public()]));
        let payer = listed.child_for(&first, pay_by_name());
        let open = broker(scene, json!("any"));
        for (holder, allowed) in [
            (payer.child_for(&second, json!({})), true),
            (payer.child(json!({})), false),
            (payer.child(pay_by_name()), false),
            (payer.child_for(&listed.key, json!({})), false),
            (open.child(pay_by_name()), true),
            (open.child_for(&open.key, pay_by_name()), false),
            (open.child(pay_by_name()).child_for(&open.key, json!({})), false),
        ] {
            assert_eq!(scene.pay(&holder, 1).decide().is_allowed(), allowed);
        }
    });
}

#[test]
fn any_does_not_name_a_marked_action() {
    on_every_store(|scene| {
        let marked = json!({"actions": ["pay"], "to": "any"});
        let broker = scene.root(json!({"actions": "any", "delegate_only": marked}));
        let child = broker.child(json!({"actions": "any"}));
        assert_eq!(scene.pay(&child, 1).action("ask").verdict(), "allow");
        assert_eq!(scene.pay(&child, 1).verdict(), "ACTION_NOT_ALLOWED");
        assert!(!scene.pay(&child.child(pay_by_name()), 1).decide().is_allowed());
    });
}

#[test]
fn only_actions_that_the_same_link_lists_can_be_marked() {
    on_every_store(|scene| {
        let marked = json!({"delegate_only": {"actions": ["pay"], "to": "any"}});
        assert_eq!(scene.pay(&scene.root(json!({})).child(marked), 1).verdict(), "MALFORMED");
    });
}
