//! Chooses each request of a scenario from what the earlier ones returned.

use super::terms::{self, mostly, one_in, pick};
use crate::suite::{START, as_request, leaf};
use crate::{Driver, Suite};
use anyhow::Result;
use fastrand::Rng;
use serde_json::{Value, json};

const HOLDERS: &[&str] = &["a", "b", "c", "d", "e", "f"];

pub struct Player<'a> {
    keys: &'a Value,
    driver: &'a mut Driver,
    rng: Rng,
    now: u64,
    bundles: u32,
    mandates: Vec<Held>,
    /// Each allow so far: its `reservation`, with the `call` and `audience` unless a guard made it.
    allowed: Vec<Value>,
    transcript: Vec<(Value, Value)>,
}

#[derive(Clone)]
struct Held {
    chain: Value,
    id: Value,
    key: Value,
}

impl<'a> Player<'a> {
    pub fn new(suite: &'a Suite, seed: u64, driver: &'a mut Driver) -> Result<Self> {
        let (mandates, allowed, transcript) = Default::default();
        let (keys, rng) = (&suite.keys, Rng::with_seed(seed));
        let mut player =
            Player { keys, driver, rng, now: START, bundles: 0, mandates, allowed, transcript };
        player.ask(suite.ledger(seed))?;
        player.issue()?;
        anyhow::ensure!(!player.mandates.is_empty(), "the reference issues no root");
        Ok(player)
    }

    pub fn make_a_move(&mut self) -> Result<()> {
        let held = pick(&mut self.rng, &self.mandates);
        match self.rng.u32(..100) {
            0..2 => self.issue(),
            2..6 => self.change_the_policy(),
            6..18 => self.delegate(&held),
            18..48 => self.authorize(&held),
            48..64 => self.guard(&held),
            64..84 => self.move_a_reservation(),
            84..90 => {
                self.now = self.now - 40 + pick(&mut self.rng, &[0, 41, 50, 70, 100, 240]);
                self.ask(json!({"do": "time", "now": self.now})).map(drop)
            }
            _ => self.operate(&held),
        }
    }

    /// Ends with every balance and reservation, so that no difference stays hidden in the ledger.
    pub fn finish(mut self) -> Result<Vec<(Value, Value)>> {
        for held in self.mandates.clone() {
            self.ask(json!({"do": "balance", "mandate": held.id}))?;
        }
        for allow in self.allowed.clone() {
            self.ask(json!({"do": "reservation", "reservation": allow["reservation"]}))?;
        }
        Ok(self.transcript)
    }

    fn issue(&mut self) -> Result<()> {
        let draft = terms::root(&mut self.rng, &self.keys["x"]["public"]);
        self.sign_link(json!({"do": "issue", "key": self.keys["org"]["pem"], "draft": draft}))
    }

    fn delegate(&mut self, parent: &Held) -> Result<()> {
        let (draft, share) = (terms::child(&mut self.rng, self.now), self.rng.bool());
        self.sign_link(json!({
            "do": "delegate", "chain": parent.chain, "key": parent.key["pem"], "draft": draft, "share": share,
        }))
    }

    fn sign_link(&mut self, mut request: Value) -> Result<()> {
        let key = self.keys[pick(&mut self.rng, HOLDERS)].clone();
        request["holder"] = key["pem"].clone();
        if let Some(chain) = self.ask(request)?["chain"].as_str() {
            self.mandates.push(Held { chain: chain.into(), id: leaf(chain)?["id"].take(), key });
        }
        Ok(())
    }

    fn authorize(&mut self, held: &Held) -> Result<()> {
        let mut prove = self.attempt("prove", held);
        let mut request = json!({"do": "authorize", "native": self.rng.bool()});
        if one_in(&mut self.rng, 5) {
            prove["audience"] = json!("till");
            request["audience"] = mostly(&mut self.rng, "till", "bank").into();
        }
        if one_in(&mut self.rng, 10) {
            prove["purpose"] = pick(&mut self.rng, &["stock", "party"]).into();
        }
        let (facts, proof) =
            (terms::facts(&mut self.rng), self.ask(prove.clone())?["proof"].take());
        request["call"] = json!({"chain": held.chain, "proof": proof, "action": prove["action"], "args": prove["args"], "facts": facts});
        request["call"]["state"] = terms::state(&mut self.rng);
        request["call"]["handles"] = mostly(&mut self.rng, json!(["redact"]), json!([]));
        if one_in(&mut self.rng, 6) {
            terms::tamper(&mut self.rng, &mut request["call"]);
        }
        let mut decision = self.ask(request.clone())?;
        if decision["effect"] == "approval_required" {
            request["call"]["approvals"] = self.answer_a_request(&decision["input_digest"])?;
            request["call"]["proof"] = self.ask(prove)?["proof"].take();
            decision = self.ask(request.clone())?;
        }
        if one_in(&mut self.rng, 8) {
            self.ask(json!({"do": "explain", "decision": decision["id"]}))?;
        }
        if decision["effect"] == "allow" {
            request["reservation"] = decision["reservation"].take();
            self.allowed.push(request);
        }
        Ok(())
    }

    /// Returns the approvals that are to go with the call.
    fn answer_a_request(&mut self, digest: &Value) -> Result<Value> {
        let (approver, ttl) =
            (mostly(&mut self.rng, "x", "y"), pick(&mut self.rng, &["20s", "10m"]));
        let key = &self.keys[approver]["pem"];
        let sign = json!({"do": "sign_approval", "key": key, "input_digest": digest, "ttl": ttl});
        let approval = self.ask(sign)?["approval"].take();
        match self.rng.u32(..8) {
            0 => self.ask(json!({"do": "reject", "input_digest": digest}))?,
            1..4 => self.ask(json!({"do": "submit_approval", "approval": approval}))?,
            _ => return Ok(json!([approval])),
        };
        Ok(json!([]))
    }

    fn guard(&mut self, held: &Held) -> Result<()> {
        let mut request = self.attempt("guard", held);
        let rng = &mut self.rng;
        request["tool"] = pick(rng, &["returns", "returns", "fails", "does_nothing"]).into();
        request["mapping"] = json!({});
        match rng.u32(..12) {
            0 => request["look_up"] = json!("fails"),
            1 => request = only(&request, &["do", "action", "args", "mapping", "tool"]),
            2 => {
                request["mapping"] = json!({"read_only": true, "resource": "shop", "counterparty": null, "usage": null})
            }
            3..6 => request["look_up"] = terms::facts(rng),
            _ => request["mapping"] = terms::mapping(rng),
        }
        let state = terms::state(rng);
        request["state"] = mostly(rng, state, json!("fails"));
        request["result"] = json!({"rows": [{"e_mail": "a@example.com", "row_id": 1}]});
        if one_in(rng, 4) {
            request["final_amount"] = terms::amount(rng, 60).into();
        }
        if one_in(rng, 4) {
            request["final_usage"] = json!({"tokens": terms::amount(rng, 30)});
        }
        let answer = self.ask(request)?;
        if answer["ran"] == true {
            self.allowed.push(only(&answer, &["reservation"]));
        }
        Ok(())
    }

    /// What a proof and a guarded call have in common.
    fn attempt(&mut self, verb: &str, held: &Held) -> Value {
        let rng = &mut self.rng;
        let action = pick(rng, &["pay", "pay", "read"]);
        let (action, args) = (mostly(rng, action, "fly"), terms::args(rng));
        let mut request = json!({"do": verb, "chain": held.chain, "key": held.key["pem"], "action": action, "args": args});
        if one_in(rng, 3) {
            request["idempotency_key"] = pick(rng, &["k", "ключ"]).into();
        }
        request
    }

    fn move_a_reservation(&mut self) -> Result<()> {
        if self.allowed.is_empty() {
            return Ok(());
        }
        let recent = &self.allowed[self.allowed.len().saturating_sub(3)..];
        let (allow, rng) = (pick(&mut self.rng, recent), &mut self.rng);
        let (verb, mut request) = match (rng.u32(..10), allow.get("call")) {
            (0..4, Some(_)) => ("dispatch", only(&allow, &["reservation", "audience", "call"])),
            (4, Some(_)) => ("authorize", only(&allow, &["audience", "call", "native"])),
            (5, _) => ("cancel", only(&allow, &["reservation", "audience"])),
            _ => ("settle", only(&allow, &["reservation", "audience"])),
        };
        request["do"] = verb.into();
        if verb == "dispatch" && one_in(rng, 8) {
            terms::tamper(rng, &mut request["call"]);
        }
        if verb == "settle" {
            request["outcome"] = pick(rng, &["committed", "committed", "released", "held"]).into();
            if request["outcome"] == "committed" && rng.bool() {
                request["amount"] = terms::amount(rng, 80).into();
                request["usage"] = json!({"tokens": terms::amount(rng, 30)});
            }
        }
        self.ask(request).map(drop)
    }

    fn change_the_policy(&mut self) -> Result<()> {
        if one_in(&mut self.rng, 4) {
            return self.ask(json!({"do": "roll_back_policy"})).map(drop);
        }
        self.bundles += 1;
        let bundle = terms::bundle(&mut self.rng, self.bundles, &self.keys["x"]["public"]);
        let diff = self.ask(json!({"do": "diff_policy", "bundle": bundle}))?;
        // Signing takes no ledger, so its nonce follows from no seed and its answer is not compared.
        let sign = json!({"do": "sign_bundle", "bundle": bundle, "key": self.keys["org"]["pem"]});
        let signed = self.driver.demand(&as_request(sign))?["signed"].take();
        let mut activate = json!({"do": "activate_policy", "bundle": signed});
        if diff["acknowledge"].is_string() && !one_in(&mut self.rng, 8) {
            activate["acknowledge"] = diff["acknowledge"].clone();
        }
        self.ask(activate).map(drop)
    }

    fn operate(&mut self, held: &Held) -> Result<()> {
        let target = pick(&mut self.rng, &[&held.id, &held.id, &held.key["public"]]);
        let org = &self.keys["org"]["public"];
        // What stops a whole tree is undone after one call, so that the scenario can go on.
        let (request, undo) = match self.rng.u32(..10) {
            0 if held.id != self.mandates[0].id => {
                (json!({"do": "revoke", "target": target}), None)
            }
            1 | 2 => (
                json!({"do": "suspend", "target": target}),
                Some(json!({"do": "resume", "target": target})),
            ),
            3 => (
                json!({"do": "remove_root", "key": org}),
                Some(json!({"do": "add_root", "key": org})),
            ),
            4 => (
                json!({"do": "register_agent", "subject": "agent:two", "keys": [held.key["public"]]}),
                None,
            ),
            5 => (
                json!({"do": "block", "name": "team:one"}),
                Some(json!({"do": "unblock", "name": "team:one"})),
            ),
            6..8 => (json!({"do": "allocate", "chain": held.chain}), None),
            _ => (json!({"do": "balance", "mandate": held.id}), None),
        };
        self.ask(request)?;
        self.authorize(held)?;
        undo.map_or(Ok(()), |undo| self.ask(undo).map(drop))
    }

    fn ask(&mut self, request: Value) -> Result<Value> {
        let request = as_request(request);
        let answer = self.driver.ask(&request)?;
        self.transcript.push((request, answer.clone()));
        Ok(answer)
    }
}

fn only(object: &Value, names: &[&str]) -> Value {
    names.iter().filter_map(|name| Some((*name, object.get(name)?.clone()))).collect()
}
