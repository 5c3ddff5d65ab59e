//! What the parent saw during a run.

use crate::line::Written;
use mandat::{Reason, ReservationId};
use std::collections::{HashMap, HashSet};
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fault {
    /// Of the gate with this serial number.
    Kill(u64),
    Outage(u64),
}

#[derive(Default)]
pub struct History {
    pub acknowledged: HashSet<Written>,
    /// Broken promises that show at once, and not only in the audit.
    pub breaches: Vec<String>,
    pub refusals: HashMap<Reason, u64>,
    /// The latest outage to have begun.
    pub outage: Option<u64>,
    /// The fault that ended each task which had dispatched a call.
    pub interrupted: HashMap<ReservationId, Fault>,
    /// The calls that the reconciler found dispatched, and not held.
    pub stranded: HashSet<ReservationId>,
    /// How long the latest order took.
    pub pace: Duration,
}

impl History {
    pub fn acknowledge(&mut self, written: Written) {
        if !self.acknowledged.insert(written)
            && let Written::Dispatch(id) = written
        {
            self.breaches.push(format!("{id} was dispatched twice"));
        }
    }

    pub fn faults_that_stranded_a_call(&self) -> u64 {
        let faults = self.stranded.iter().filter_map(|id| self.interrupted.get(id));
        faults.collect::<HashSet<_>>().len() as u64
    }

    /// Dispatches that were written, though no gate lived to hear so or to pass it on.
    pub fn unheard_dispatches(&self) -> u64 {
        let is_unheard = |id: &&_| !self.acknowledged.contains(&Written::Dispatch(**id));
        self.stranded.iter().filter(is_unheard).count() as u64
    }
}
