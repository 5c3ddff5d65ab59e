//! Tenuo's rows: the same three links and the same call, through `Authorizer::check_chain`.
//!
//! Its warrants constrain arguments where mandates constrain facts. They have no counterpart for
//! the budget, the uses, the purpose or `delegate_only`, and no nonce or decision is stored.

use anyhow::Result;
use mandat_bench::order::{ACTION, CATEGORY, Order, random_sku};
use mandat_bench::pool::Pool;
use mandat_bench::rounds::Row;
use std::{collections::HashMap, hint::black_box, rc::Rc, time::Duration};
use tenuo::wire::{WarrantStack, decode_stack, encode_stack};
use tenuo::{
    Authorizer, Constraint, ConstraintSet, ConstraintValue, Exact, OneOf, Range, Signature,
    SigningKey, Warrant, Wildcard,
};

pub const WIRE: &str = "Tenuo, from wire bytes";
pub const DECODED: &str = "Tenuo, already decoded";

const HOUR: Duration = Duration::from_secs(3600);

type Args = HashMap<String, ConstraintValue>;

pub fn all() -> Result<Vec<Row>> {
    Ok(vec![from_wire()?, decoded()?])
}

fn from_wire() -> Result<Row> {
    let (authorizer, orderers) = organisation()?;
    Ok(Row::new(
        WIRE,
        move || {
            let orderer = orderers.draw();
            let (args, proof) = orderer.signed_order()?;
            Ok((encode_stack(&orderer.chain)?, serde_json::to_vec(&args)?, proof.to_bytes()))
        },
        move |(chain, args, proof)| {
            let (chain, args) = (decode_stack(chain)?, serde_json::from_slice(args)?);
            check(&authorizer, &chain, &args, &Signature::from_bytes(proof)?)
        },
    ))
}

fn decoded() -> Result<Row> {
    let (authorizer, orderers) = organisation()?;
    Ok(Row::new(
        DECODED,
        move || {
            let orderer = orderers.draw();
            Ok((orderer.chain.clone(), orderer.signed_order()?))
        },
        move |(chain, (args, proof))| check(&authorizer, chain, args, proof),
    ))
}

fn check(gate: &Authorizer, chain: &WarrantStack, args: &Args, proof: &Signature) -> Result<()> {
    black_box(gate.check_chain(&chain.0, ACTION, args, Some(proof), &[])?);
    Ok(())
}

fn organisation() -> Result<(Authorizer, Pool<Orderer>)> {
    let key = SigningKey::generate();
    Ok((Authorizer::new().with_trusted_root(key.public_key()), Pool::of(|| Orderer::new(&key))?))
}

struct Orderer {
    chain: Rc<WarrantStack>,
    key: SigningKey,
    sku: String,
}

impl Orderer {
    fn new(organisation: &SigningKey) -> Result<Orderer> {
        let [buyer, negotiator, key] = std::array::from_fn(|_| SigningKey::generate());
        let sku = random_sku();
        let root = Warrant::builder()
            .capability("catalog.search", look_up(&["A", "B", "C"]))
            .capability("offer.request", look_up(&["A", "B", "C"]))
            .capability(ACTION, purchase(&["A", "B", "C"], Wildcard::new())?)
            .holder(buyer.public_key())
            .ttl(8 * HOUR)
            .max_depth(2)
            .build(organisation)?;
        let negotiation = root
            .attenuate()
            .capability("offer.request", look_up(&["A", "B"]))
            .capability(ACTION, purchase(&["A", "B"], Wildcard::new())?)
            .holder(negotiator.public_key())
            .ttl(2 * HOUR)
            .build(&buyer)?;
        let ordering = negotiation
            .attenuate()
            .capability(ACTION, purchase(&["B"], Exact::new(sku.as_str()))?)
            .holder(key.public_key())
            .build(&negotiator)?;
        Ok(Orderer { chain: WarrantStack::new(vec![root, negotiation, ordering]).into(), key, sku })
    }

    /// Signed just before its round, as a proof from an earlier time window costs Tenuo more checks.
    fn signed_order(&self) -> Result<(Args, Signature)> {
        let args = serde_json::from_value(serde_json::to_value(Order::random(&self.sku))?)?;
        let proof = self.chain.0[2].sign(&self.key, ACTION, &args)?;
        Ok((args, proof))
    }
}

fn look_up(suppliers: &[&str]) -> ConstraintSet {
    let mut constraints = ConstraintSet::new();
    constraints.insert("category", Exact::new(CATEGORY));
    constraints.insert("supplier", OneOf::new(suppliers.iter().copied()));
    constraints
}

fn purchase(suppliers: &[&str], sku: impl Into<Constraint>) -> Result<ConstraintSet> {
    let mut constraints = look_up(suppliers);
    constraints.insert("sku", sku);
    constraints.insert("plant", Exact::new("7"));
    constraints.insert("price", Range::max(850.0)?);
    // Tenuo refuses an argument that no constraint names.
    constraints.insert("quantity", Wildcard::new());
    Ok(constraints)
}
