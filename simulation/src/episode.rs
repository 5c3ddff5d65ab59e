//! One short life of a ledger, in which everything follows from a seed.

use crate::gate::{AUDIENCES, Gate, LEDGER};
use crate::model::Model;
use crate::steps::{Holder, Sent, Ticket};
use crate::store::Disk;
use crate::supplier::Supplier;
use crate::{Coverage, Flaw};
use anyhow::{Context, Result};
use fastrand::Rng;
use mandat::testing::{self, TestClock};
use mandat::{Key, MandateId, ReservationId, Time};
use mandat_core::Stamp;
use std::collections::HashMap;

const START: u64 = 1_800_000_000;
const STEPS: usize = 300;
/// Past 64 calls a rate merges its oldest slots, which the model does not follow. This leaves room
/// for one more step, even a burst.
const RESERVATIONS: usize = 50;

pub struct Episode<'a> {
    pub rng: Rng,
    pub disk: Disk,
    pub gates: Vec<Gate>,
    pub auditor: (Disk, Gate),
    /// The true time, from which each gate's clock may be off.
    pub now: u64,
    /// How many operations in a hundred meet a fault, if they get as far as its transaction.
    pub fault_rate: u8,
    pub organisation: Key,
    pub approvers: [Key; 2],
    pub supplier: Supplier,
    pub model: Model,
    pub accounts: HashMap<MandateId, usize>,
    pub holders: Vec<Holder>,
    /// In the order of the model's proofs.
    pub sent: Vec<Sent>,
    /// In the order of the model's reservations.
    pub tickets: Vec<Ticket>,
    /// In the order of the model's approvals.
    pub approvals: Vec<String>,
    pub operations: u64,
    pub trace: Vec<String>,
    pub coverage: &'a mut Coverage,
}

impl<'a> Episode<'a> {
    pub fn new(seed: u64, flaw: Option<Flaw>, coverage: &'a mut Coverage) -> Result<Self> {
        let (mut rng, now) = (Rng::with_seed(seed), Time(START));
        let [organisation, approvers @ ..] = [(); 3].map(|()| new_key(&mut rng));
        let (disk, copy) = (Disk::new(rng.u64(..), 30), Disk::new(rng.u64(..), 2));
        let (roots, clock) = ([organisation.public()], TestClock::new(now));
        testing::create_in(disk.connect(), LEDGER, roots, &clock, rng.u64(..))?;
        disk.plant(flaw);
        let gates = (0..rng.usize(3..=9))
            .map(|index| Gate::start(&disk, index % AUDIENCES.len(), now, rng.u64(..)))
            .collect::<Result<_>>()?;
        Ok(Episode {
            auditor: (copy.clone(), Gate::start(&copy, 0, now, rng.u64(..))?),
            fault_rate: rng.u8(10..90),
            rng,
            disk,
            gates,
            now: START,
            organisation,
            approvers,
            supplier: Supplier::default(),
            model: Model::default(),
            accounts: HashMap::new(),
            holders: Vec::new(),
            sent: Vec::new(),
            tickets: Vec::new(),
            approvals: Vec::new(),
            operations: 0,
            trace: Vec::new(),
            coverage,
        })
    }

    pub fn run(&mut self) -> Result<()> {
        for _ in 0..STEPS {
            if self.tickets.len() >= RESERVATIONS {
                break;
            }
            let before = self.operations;
            self.step()?;
            if self.operations > before {
                self.audit()?;
            }
        }
        self.wind_up()
    }

    pub fn restart(&mut self, gate: usize) -> Result<()> {
        let (audience, now) = (self.gates[gate].audience, Time(self.gates[gate].now()));
        self.gates[gate] = Gate::start(&self.disk, audience, now, self.rng.u64(..))?;
        Ok(())
    }

    pub fn say(&mut self, line: String) {
        self.trace.push(line);
    }

    pub fn account_of(&self, id: MandateId) -> Result<usize> {
        self.accounts.get(&id).copied().with_context(|| format!("nobody signed {id}"))
    }

    pub fn reservation_of(&self, id: ReservationId) -> Result<usize> {
        let index = self.tickets.iter().position(|ticket| ticket.id == id);
        index.with_context(|| format!("the model never allowed {id}"))
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    /// An index below `count`: nearly always one of the last few that are `wanted`, if any is.
    pub fn pick(&mut self, count: usize, wanted: impl Fn(&Self, usize) -> bool) -> Option<usize> {
        let likely = Vec::from_iter((0..count).rev().filter(|it| wanted(self, *it)).take(8));
        if likely.is_empty() || self.chance(10) {
            self.rng.choice(0..count)
        } else {
            self.rng.choice(likely)
        }
    }

    pub fn any_gate(&mut self) -> usize {
        self.rng.usize(..self.gates.len())
    }

    /// Nearly always a gate of this audience.
    pub fn gate_for(&mut self, audience: usize) -> usize {
        self.pick(self.gates.len(), |it, gate| it.gates[gate].audience == audience).unwrap_or(0)
    }

    pub fn stamp(&mut self, now: u64) -> Stamp {
        Stamp { now: Time(now), nonce: self.rng.u128(..).to_be_bytes() }
    }
}

pub fn new_key(rng: &mut Rng) -> Key {
    Key::from_seed(&std::array::from_fn(|_| rng.u8(..)))
}
