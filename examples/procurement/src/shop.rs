//! A pretend catalog and supplier, and the three tools that reach them.

use mandat::{Amount, Facts, Guard, Ledger, Mapping, Run};
use serde::{Deserialize, Serialize};
use std::convert::Infallible;

#[derive(Serialize, Deserialize)]
pub struct Inquiry {
    category: String,
    supplier: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub sku: String,
    pub supplier: String,
    pub plant: u32,
    pub quantity: u32,
}

pub struct Tools {
    pub search: Guard<Inquiry, String, Infallible>,
    pub offer: Guard<Inquiry, String, Infallible>,
    pub order: Guard<Order, String, Infallible>,
}

impl Tools {
    pub fn guarded_by(ledger: &Ledger) -> Result<Tools, mandat::Error> {
        let inquiry = Mapping::parse(
            r#"{"resource": "category:{category}", "counterparty": "supplier:{supplier}", "read_only": true}"#,
        )?;
        let order = |order: Order, run: Run| {
            Ok(format!("{} × {} ordered as {}", order.quantity, order.sku, run.reservation))
        };
        Ok(Tools {
            search: ledger
                .guard("catalog.search", |_, _| Ok("TS-200 is in stock".into()))
                .mapping(inquiry.clone()),
            offer: ledger.guard("offer.request", |_, _| Ok("840 EUR each".into())).mapping(inquiry),
            order: ledger.guard("order.create", order).facts(quote),
        })
    }
}

/// The price comes from the catalog, never from the agent.
pub fn quote(order: &Order) -> anyhow::Result<Facts> {
    anyhow::ensure!(order.sku == "TS-200", "not in the catalog");
    let price = Amount::from(840);
    Ok(Facts::new()
        .resource("category:industrial-sensors/product:TS-200")
        .counterparty(format!("supplier:{}", order.supplier))
        .destination(format!("plant:{}", order.plant))
        .unit_price(price)
        .amount(price.times(order.quantity.into())?, "EUR"))
}

impl Inquiry {
    pub fn to(supplier: &str) -> Inquiry {
        Inquiry { category: "industrial-sensors".into(), supplier: supplier.into() }
    }
}

impl Order {
    pub fn of_sensors(quantity: u32) -> Order {
        Order { sku: "TS-200".into(), supplier: "B".into(), plant: 7, quantity }
    }
}
