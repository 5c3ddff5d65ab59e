//! What agents, gates, operators and clocks do, and how often.

mod calls;
mod mandates;
mod reservations;
mod terms;
mod upsets;

pub use calls::Sent;
pub use mandates::Holder;
pub use reservations::Ticket;

use crate::episode::Episode;
use anyhow::Result;

impl Episode<'_> {
    pub fn step(&mut self) -> Result<()> {
        if !(0..self.holders.len()).any(|holder| self.is_live(holder)) {
            return self.issue();
        }
        match self.rng.u8(..100) {
            0 => self.issue(),
            1..=8 => self.delegate(),
            9..=10 => self.allocate(),
            11..=13 => self.renew(),
            14..=15 => self.revoke(),
            16..=18 => self.suspend_or_resume(),
            19..=37 => self.call(),
            38 => self.burst(),
            39..=48 => self.retry(),
            49..=52 => self.replace_worker(),
            53..=55 => self.replay(),
            56..=59 => self.approve(),
            60..=73 => self.dispatch(),
            74..=75 => self.cancel(),
            76..=87 => self.settle(),
            88..=89 => self.reconcile_one(),
            90 => self.crash(),
            91..=92 => self.jump_clock(),
            _ => self.pass_time(),
        }
    }
}
