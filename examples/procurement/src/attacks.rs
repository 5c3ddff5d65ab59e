//! The attacks. The library will not sign a link that widens, so the attacker signs its own.

use crate::shop::{Order, quote};
use crate::{ROOT_DRAFT, show::refused};
use anyhow::{Context, Result, ensure};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use mandat::{
    Bundle, Call, Decision, Draft, Intent, Key, Ledger, Mandate, Reason, ReservationId, Rollout,
    Signer, json::Value,
};
use serde_json::json;
use std::thread;

pub fn run(ledger: &Ledger, org: &Key) -> Result<()> {
    let scene = Scene { ledger, org, key: Key::generate() };
    for attack in
        [widen, clone_budget, stretch, launder, revoke, replay, crash, swap, outgrow_approval]
    {
        attack(&scene)?;
    }
    lose_policy(org)
}

fn widen(scene: &Scene) -> Result<()> {
    let with = |terms| scene.order_as_forged_child(terms);
    let widens = Reason::AuthorityAmplification;
    refused(
        "1. a child adds an action",
        widens,
        with(json!({"actions": ["order.create", "payment.send"]}))?,
    )?;
    refused(
        "2. a child widens a resource by *",
        Reason::Malformed,
        with(json!({"resources": ["category:*"]}))?,
    )?;
    refused(
        "2. or by a name that starts the same",
        widens,
        with(json!({"resources": ["category:industrial-sensors-2"]}))?,
    )
}

fn clone_budget(scene: &Scene) -> Result<()> {
    let (root, twin) = (scene.root()?, || Draft::new("agent:twin").max_budget("6000"));
    root.delegate(twin())?;
    refused(
        "3. a second sibling is allocated the same budget",
        Reason::AllocationExceedsRemaining,
        root.delegate(twin()),
    )?;

    let root = scene.root()?;
    let calls = [order(&root.share(twin())?, 7)?, order(&root.share(twin())?, 6)?];
    refused(
        "3. two siblings spend it at the same moment",
        Reason::BudgetExceeded,
        scene.loser_of_race(&calls)?,
    )
}

fn stretch(scene: &Scene) -> Result<()> {
    let with = |terms| scene.order_as_forged_child(terms);
    let (day, now) = (24 * 3600, scene.ledger.now());
    refused(
        "4. a child starts before its parent",
        Reason::AuthorityAmplification,
        with(json!({"not_before": now.minus(day)}))?,
    )?;
    refused(
        "4. a child ends after it",
        Reason::AuthorityAmplification,
        with(json!({"expires_at": now.plus(day)}))?,
    )
}

fn launder(scene: &Scene) -> Result<()> {
    let reset = scene.order_as_forged_child(json!({"constraints": {"max_delegation_depth": 2}}))?;
    refused("5. a child resets its depth", Reason::AuthorityAmplification, reset)?;
    let (ledger, now) = (scene.ledger, scene.ledger.now());
    let root = json!({"sponsor": "me", "ledger": ledger.id(), "not_before": now, "expires_at": now.plus(60), "actions": "any"});
    let own = Mandate::new(&scene.forge(root)?, scene.key.clone())?;
    refused(
        "5. an agent signs a root of its own",
        Reason::RootUntrusted,
        ledger.authorize(&order(&own, 1)?),
    )?;
    let unknown = scene.order_as_forged_child(json!({"constraints": {"max_budgets": "1"}}))?;
    refused("6. a link has a constraint that is unknown", Reason::UnknownField, unknown)
}

fn revoke(scene: &Scene) -> Result<()> {
    let root = scene.root()?;
    let child = root.delegate(Draft::new("agent:child"))?;
    let call = order(&child, 1)?;
    let reservation = scene.reserve(&call)?;
    scene.ledger.revoke(root.id())?;
    refused(
        "7. an ancestor is revoked before the dispatch",
        Reason::Revoked,
        scene.ledger.dispatch(reservation, &call),
    )?;
    refused("7. or before the call", Reason::Revoked, scene.ledger.authorize(&order(&child, 1)?))
}

fn replay(scene: &Scene) -> Result<()> {
    let (call, other_gate) =
        (order(&scene.root()?, 1)?, scene.ledger.with_audience("https://payments.example"));
    refused(
        "8. a proof is replayed at another gate",
        Reason::AudienceNotAllowed,
        other_gate.authorize(&call),
    )
}

fn crash(scene: &Scene) -> Result<()> {
    let root = scene.root()?;
    let call = order(&root.share(Draft::new("agent:worker"))?, 2)?;
    // The supplier has the order, and the worker is never heard of again.
    scene.ledger.dispatch(scene.reserve(&call)?, &call)?;
    let retry = order(&root.share(Draft::new("agent:new-worker"))?, 2)?;
    refused(
        "9. a new worker repeats the order of one that died",
        Reason::OutcomeUnknown,
        scene.ledger.authorize(&retry),
    )?;

    let call = order(&root, 1)?;
    refused(
        "10. two workers send the same nonce",
        Reason::Replay,
        scene.loser_of_race(&[call.clone(), call])?,
    )
}

fn swap(scene: &Scene) -> Result<()> {
    let root = scene.root()?;
    let reservation = scene.reserve(&order(&root, 1)?)?;
    let swapped = scene.ledger.dispatch(reservation, &order(&root, 10)?);
    refused("11. the allow for 1 sensor is used for 10", Reason::RequestMismatch, swapped)
}

fn outgrow_approval(scene: &Scene) -> Result<()> {
    let manager = Key::generate();
    let rule = json!([{"actions": "any", "above": "1000", "approvers": [manager.public()], "required": 1}]);
    let buyer = scene.root()?.share(Draft::new("agent:buyer").set("approval", rule))?;
    let digest = scene.ledger.authorize(&order(&buyer, 3)?).input_digest.context("no digest")?;
    let mut larger = order(&buyer, 9)?;
    larger.approvals.push(mandat::sign_approval(&manager, digest, "15m".parse()?)?);
    refused(
        "12. 3 sensors are approved, and 9 ordered",
        Reason::ApprovalRequired,
        scene.ledger.authorize(&larger),
    )
}

/// On a ledger of its own, since this one allows nothing afterwards.
fn lose_policy(org: &Key) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("damaged.db");
    let scene =
        Scene { ledger: &Ledger::create(&path, [org.public()])?, org, key: Key::generate() };
    let bundle = mandat::sign_bundle(&Bundle::parse("version = 1")?, org)?;
    scene.ledger.activate_policy(&bundle, Rollout::default(), None)?;
    let call = order(&scene.root()?, 1)?;
    let reservation = scene.reserve(&call)?;
    rusqlite::Connection::open(&path)?
        .execute("DELETE FROM records WHERE key LIKE 'bundle%'", [])?;
    refused(
        "13. the policy disappears during an order",
        Reason::PolicyBundleMissing,
        scene.ledger.dispatch(reservation, &call),
    )
}

fn order(mandate: &Mandate, quantity: u32) -> Result<Call<'static>> {
    let order = Order::of_sensors(quantity);
    let args = Value::of(&order)?;
    let proof = mandate.prove(Intent::new("order.create", &args))?;
    Ok(Call::new(mandate.chain(), proof, "order.create", args, quote(&order)?))
}

struct Scene<'a> {
    ledger: &'a Ledger,
    org: &'a Key,
    /// The attacker's.
    key: Key,
}

impl Scene<'_> {
    fn root(&self) -> Result<Mandate> {
        let draft =
            Draft::parse(ROOT_DRAFT)?.subject("agent:attacker").proof_key(self.key.public());
        Ok(self.ledger.issue(self.org, draft)?.with_key(self.key.clone())?)
    }

    fn reserve(&self, call: &Call) -> Result<ReservationId> {
        self.ledger.authorize(call).reservation.context("an honest call was refused")
    }

    fn loser_of_race(&self, calls: &[Call; 2]) -> Result<Decision> {
        let (first, second) = thread::scope(|scope| {
            let rival = scope.spawn(|| self.ledger.authorize(&calls[1]));
            (self.ledger.authorize(&calls[0]), rival.join())
        });
        let second = second.ok().context("the rival thread panicked")?;
        ensure!(
            first.is_allowed() != second.is_allowed(),
            "exactly one of the two should be allowed"
        );
        Ok(if first.is_allowed() { second } else { first })
    }

    fn order_as_forged_child(&self, mut terms: serde_json::Value) -> Result<Decision> {
        let root = self.root()?;
        terms["parent"] = json!(root.id());
        let chain = format!("{}~{}", root.chain(), self.forge(terms)?);
        // A chain that cannot even be read is refused before any proof is looked at.
        let mut call = order(&Mandate::new(&chain, self.key.clone()).unwrap_or(root), 1)?;
        call.chain = chain;
        Ok(self.ledger.authorize(&call))
    }

    fn forge(&self, mut link: serde_json::Value) -> Result<String> {
        (link["v"], link["nonce"]) = (json!(1), json!("the attacker's nonce"));
        (link["subject"], link["proof_key"]) = (json!("agent:forged"), json!(self.key.public()));
        let header = json!({"alg": "Ed25519", "typ": "mandat-mandate", "kid": self.key.public()});
        let input = [header, link].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        Ok(format!("{input}.{}", URL_SAFE_NO_PAD.encode(self.key.sign(input.as_bytes())?)))
    }
}
