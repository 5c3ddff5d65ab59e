//! The call that every contender decides.

use serde::{Deserialize, Serialize};
use std::iter::repeat_with;

pub const ACTION: &str = "order.create";
pub const CATEGORY: &str = "industrial-sensors";

/// The arguments of `order.create`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Order {
    category: String,
    sku: String,
    supplier: String,
    plant: String,
    quantity: u32,
    price: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    remarks: Vec<String>,
}

impl Order {
    /// An order that the ordering agent for `sku` may place.
    pub fn random(sku: &str) -> Order {
        Order {
            category: CATEGORY.into(),
            sku: sku.into(),
            supplier: "B".into(),
            plant: "7".into(),
            quantity: fastrand::u32(1..=5),
            price: f64::from(fastrand::u32(100..=84_000)) / 100.0,
            remarks: Vec::new(),
        }
    }

    /// The same order with `bytes` more of JSON, in lines of text.
    pub fn padded(self, bytes: usize) -> Order {
        const LINE_BYTES: usize = 64;
        let line = || repeat_with(fastrand::alphanumeric).take(LINE_BYTES - r#""","#.len());
        Order {
            remarks: repeat_with(|| line().collect()).take(bytes / LINE_BYTES).collect(),
            ..self
        }
    }
}

pub fn random_sku() -> String {
    format!("TS-{}", fastrand::u32(100..100_000))
}
