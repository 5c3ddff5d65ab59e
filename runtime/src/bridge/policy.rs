//! Requests about policy bundles.

use super::handles::get;
use super::request::{Answer, Request, ok, take};
use crate::json::Value;
use crate::{Bundle, Key, Ledger, Risk, Rollout};
use mandat_core::ledger::{GetActivePolicy, GetBundle, RollBack};
use serde_json::json;

pub fn test(request: &Request) -> Answer {
    take!(request;);
    let bundle = bundle_in(request)?;
    let results = bundle.test();
    ok(
        &json!({"digest": bundle.digest(), "version": bundle.version(), "passed": results.passed, "cases": results.cases}),
    )
}

pub fn sign(request: &Request) -> Answer {
    take!(request; key: get::<Key>);
    ok(&crate::sign_bundle(&bundle_in(request)?, &*key)?)
}

pub async fn diff(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>; risk: Value::parsed, last: Value::count);
    ok(&request.on(&ledger).diff_policy(&bundle_in(request)?, rollout(risk, last)).await?)
}

pub async fn activate(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>; risk: Value::parsed, last: Value::count, acknowledge: Value::text);
    ok(&request
        .on(&ledger)
        .activate_policy(request.text()?, rollout(risk, last), acknowledge)
        .await?)
}

pub async fn roll_back(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>);
    request.answer(&ledger, &RollBack).await
}

pub async fn active(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>);
    request.answer(&ledger, &GetActivePolicy).await
}

pub async fn bundle(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, digest: Value::parsed);
    request.answer(&ledger, &GetBundle(digest)).await
}

pub async fn template(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, name: Value::text);
    let policy = request.on(&ledger).current_policy().await?;
    ok(&request.json(|parameters| policy.template(name, parameters))?.normalise()?)
}

fn bundle_in(request: &Request) -> Result<Bundle, crate::Error> {
    request.raw_text().map_or_else(|| request.json(Bundle::read), Bundle::parse)
}

fn rollout(risk: Option<Risk>, last: Option<u64>) -> Rollout {
    Rollout { risk, last: last.unwrap_or(Rollout::default().last) }
}
