//! A supplier that delivers every order it gets, however often it gets it.

use crate::line::Order;
use fastrand::Rng;
use mandat::ReservationId;
use std::{sync::Mutex, thread, time::Duration};

#[derive(Clone, Copy)]
pub struct Delivery {
    pub order: Order,
    pub reservation: Option<ReservationId>,
}

#[derive(Default)]
pub struct Supplier(Mutex<Vec<Delivery>>);

impl Supplier {
    /// Whether the order is confirmed. Some orders are lost on the way there, and some answers on
    /// the way back, and the buyer cannot tell which.
    pub fn take(&self, delivery: Delivery, random: &mut Rng) -> bool {
        let luck = random.u8(..20);
        if luck != 0 {
            self.0.lock().unwrap().push(delivery);
        }
        thread::sleep(Duration::from_micros(random.u64(..6_000)));
        luck > 1
    }

    pub fn has(&self, wanted: impl Fn(&Delivery) -> bool) -> bool {
        self.0.lock().unwrap().iter().rev().any(wanted)
    }

    pub fn deliveries(&self) -> Vec<Delivery> {
        self.0.lock().unwrap().clone()
    }
}
