//! What policy says of mandates themselves: issuers, second signatures, templates and registration.

use crate::bundle::quorum;
use crate::forger::{approval, budget, patched};
use crate::requests::approve;
use crate::scene::{END, Scene, on_every_store, outcome, ttl};
use mandat::Key;
use serde_json::{Value, json};

const DENIED: &str = "POLICY_DENIED";

#[test]
fn a_root_must_fit_one_entry_of_its_signer_when_it_is_issued_and_at_every_call() {
    on_every_store(|scene| {
        let (earlier, unlisted) = (scene.root(budget(101)), Key::generate());
        scene.pay(&earlier, 1).spend();
        scene.ledger.add_root(unlisted.public()).unwrap();
        let entry = |sponsor, actions, euros| {
            let constraints = json!({"currency": "EUR", "max_budget": euros});
            let ceiling = json!({"actions": actions, "constraints": constraints});
            json!({"key": scene.org.public(), "sponsors": [sponsor], "max_ttl": "1h", "ceiling": ceiling})
        };
        let issuers =
            [entry("team:plant-7", json!(["pay"]), 100), entry("team:hq", json!("any"), 500)];
        scene.govern(json!({"issuers": issuers}));

        for fitting in [json!({}), patched(budget(500), json!({"sponsor": "team:hq"}))] {
            assert_eq!(scene.pay(&scene.root(fitting), 1).verdict(), "allow");
        }
        let beyond = [
            json!({"sponsor": "team:other"}),
            json!({"expires_at": END + 1}),
            json!({"actions": "any"}),
            json!({"counterparties": "any"}),
            json!({"constraints": {"currency": "USD"}}),
            json!({"constraints": {"max_budget": "any"}}),
            json!({"constraints": {"max_delegation_depth": 4}}),
        ];
        let roots = beyond.map(|terms| scene.root(terms));
        for root in roots.iter().chain([&earlier, &scene.root_signed_by(&unlisted, json!({}))]) {
            let narrow = root.child(budget(1));
            assert_eq!([scene.allocate(root), scene.pay(&narrow, 0).verdict()], [DENIED; 2]);
        }
    });
}

#[test]
fn a_large_root_needs_a_second_signature_by_someone_who_is_no_party_to_it() {
    on_every_store(|scene| {
        let person = Key::generate();
        let approvers = [person.public(), scene.org.public()];
        let rule =
            json!({"actions": ["pay"], "budget_above": 100, "approvers": approvers, "required": 1});
        scene.govern(json!({"second_signatures": [rule]}));
        assert_eq!(scene.pay(&scene.root(json!({})), 1).verdict(), "allow");
        let unbounded = scene.root(json!({"actions": "any", "constraints": {"max_budget": "any"}}));
        assert_eq!(scene.pay(&unbounded, 1).verdict(), DENIED);

        let root = scene.root(budget(101));
        let pay = scene.pay(&root.child(budget(5)), 1);
        let sent =
            |key| pay.clone().call(json!({"approvals": [approval(key, root.id.into(), END)]}));
        assert_eq!([pay.verdict(), sent(&scene.org).verdict()], [DENIED; 2]);
        assert_eq!([sent(&person).verdict(), pay.verdict()], ["allow", DENIED]);
        assert_eq!(approve(scene, &scene.org, root.id), "MALFORMED");
        assert_eq!(approve(scene, &Key::generate(), root.id), "MALFORMED");
        assert_eq!(approve(scene, &person, root.id), "ok");

        scene.clock.advance(30 * 60);
        assert_eq!(pay.verdict(), "allow");
        assert_eq!(scene.pay(&root.child_for(&person, json!({})), 1).verdict(), DENIED);
        let renewed = scene.root(patched(budget(101), json!({"renews": root.id})));
        assert_eq!(scene.pay(&renewed, 1).verdict(), DENIED);
        scene.ledger.suspend(person.public()).unwrap();
        assert_eq!(pay.verdict(), DENIED);
    });
}

#[test]
fn a_second_signature_approves_no_call() {
    on_every_store(|scene| {
        let person = Key::generate();
        let rule = patched(json!({"actions": "any"}), quorum(&person));
        scene.govern(json!({"second_signatures": [rule]}));
        let root = scene.root(json!({"constraints": {"approval": [rule]}}));
        let signature = scene.ledger.sign_approval(&person, root.id.into(), ttl("1m")).unwrap();
        let pay = scene.pay(&root, 1).call(json!({"approvals": [signature]}));
        assert_eq!(pay.verdict(), "APPROVAL_REQUIRED");
    });
}

fn with_template(scene: &Scene) -> impl Fn(Value) -> Result<mandat::Draft, mandat::Error> {
    let parameters = json!({
        "suppliers": {"type": "strings", "default": ["A"]},
        "user": {"type": "string", "default": "ann"},
        "budget": {"type": "decimal", "matches": {"range": {"max": 50}}},
    });
    let draft = json!({
        "subject": "agent:{user}", "sponsor": "team:plant-7", "ttl": "1h", "actions": ["pay"],
        "counterparties": ["supplier:{suppliers}"], "resources": ["home/{user}"],
        "constraints": {"currency": "EUR", "max_budget": "{budget}",
                        "args": {"pay": {"file": {"under": "/home/{user}"}}}},
    });
    scene.govern(json!({"templates": {"buyer": {"parameters": parameters, "draft": draft}}}));
    |parameters| scene.ledger.template("buyer", &parameters)
}

#[test]
fn a_template_gives_a_draft_for_sound_parameters_only() {
    on_every_store(|scene| {
        let buyer = with_template(scene);
        let draft = buyer(json!({"suppliers": ["A", "B"], "user": "a/b", "budget": 12.5})).unwrap();
        let has = json!(scene.ledger.issue(&scene.org, draft).unwrap().authority());
        assert_eq!(has["counterparties"], json!(["supplier:A", "supplier:B"]));
        assert_eq!(
            (&has["resources"], &has["max_budget"]),
            (&json!(["home/a%2Fb"]), &json!("12.5"))
        );

        assert_eq!(outcome(buyer(json!({}))), "MALFORMED");
        assert_eq!(outcome(buyer(json!({"budget": 51}))), "MALFORMED");
        assert_eq!(outcome(buyer(json!({"budget": 1, "supplier": "B"}))), "UNKNOWN_FIELD");
        assert_eq!(outcome(scene.ledger.template("seller", &json!({}))), "NOT_FOUND");
    });
}

#[test]
fn a_template_parameter_cannot_lift_the_limit_that_it_stands_in() {
    let scene = Scene::in_memory();
    let buyer = with_template(&scene);
    for lifting in [json!({"budget": "any"}), json!({"suppliers": "any"}), json!({"user": "*"})] {
        assert_eq!(outcome(buyer(patched(json!({"budget": 1}), lifting))), "MALFORMED");
    }
    let draft = json!({"constraints": {"args": {"pay": {"file": {"under": "/home/{user}"}}}}});
    let home = json!({"parameters": {"user": {"type": "string"}}, "draft": draft});
    scene.govern(json!({"version": 2, "templates": {"home": home}}));
    for (user, expected) in
        [("ann", "ok"), ("", "MALFORMED"), ("..", "MALFORMED"), (".", "MALFORMED")]
    {
        assert_eq!(
            outcome(scene.ledger.template("home", &json!({"user": user}))),
            expected,
            "{user}"
        );
    }
}

#[test]
fn policy_can_require_that_every_link_and_subject_is_registered() {
    on_every_store(|scene| {
        scene.govern(json!({"require": {"registered_links": true}}));
        let root = scene.root(json!({"subject": "agent:root"}));
        let child = root.child(json!({"subject": "agent:child"}));
        let pay = scene.pay(&child, 1);
        assert_eq!([pay.verdict(), pay.verdict()], [DENIED; 2], "a call registers nothing");
        assert_eq!([scene.allocate(&child), pay.verdict()], ["ok", "allow"]);

        scene.govern(json!({"version": 2, "require": {"registered_subjects": true}}));
        for (subject, holder) in [("agent:child", &child), ("agent:root", &root)] {
            assert_eq!(pay.verdict(), DENIED);
            scene.ledger.register_agent(subject, [holder.key.public()], None).unwrap();
        }
        assert_eq!(pay.verdict(), "allow");
    });
}
