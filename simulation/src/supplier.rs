//! The other side of the tool. It knows nothing of the ledger, and counts what really happened.

use crate::model::{Amounts, EUROS};
use anyhow::{Result, ensure};
use mandat::ReservationId;

#[derive(Default)]
pub struct Supplier {
    orders: Vec<Order>,
}

pub struct Order {
    pub reservation: ReservationId,
    /// The holder, and its idempotency key.
    pub attempt: Option<(usize, u32)>,
    /// What it cost, unless it was declined.
    pub bill: Option<Amounts>,
}

impl Supplier {
    pub fn take(&mut self, order: Order) -> Result<()> {
        for earlier in &self.orders {
            ensure!(earlier.reservation != order.reservation, "a reservation ran twice");
            let is_retry = order.attempt.is_some() && order.attempt == earlier.attempt;
            ensure!(!is_retry || earlier.bill.is_none(), "an idempotency key ran twice");
        }
        self.orders.push(order);
        Ok(())
    }

    pub fn bill(&self, reservation: ReservationId) -> Option<Amounts> {
        self.orders.iter().find(|order| order.reservation == reservation)?.bill
    }

    pub fn euros_billed(&self) -> i64 {
        self.orders.iter().filter_map(|order| Some(order.bill?[EUROS])).sum()
    }
}
