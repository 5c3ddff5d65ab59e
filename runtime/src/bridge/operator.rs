//! Requests of whoever runs the ledger.

use super::handles::get;
use super::host;
use super::request::{Answer, Request, list_of, ok, take};
use crate::json::Value;
use crate::{Error, Ledger, MandateId, VerifiedChain, operator};
use mandat_core::ledger::{
    Allocate, CatchUp, Explain, GetBalance, GetReservation, GetTree, ListRefusals,
};
use mandat_core::ledger::{ListRoots, ListUnsettled, RegisterAgent, Revoke, SetTrust, Suspend};

pub async fn allocate(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>);
    let chain = VerifiedChain::from_text(request.text()?, ledger.chains())?;
    admit(request, &ledger, &chain, false).await?;
    ok(&request.run(&ledger, &GetBalance(chain.leaf().id())).await?)
}

pub async fn admit(
    request: &Request,
    ledger: &Ledger,
    chain: &VerifiedChain,
    share: bool,
) -> Result<(), Error> {
    request
        .run(ledger, &Allocate { chain: chain.clone(), share })
        .await
        .map(|()| ledger.chains().remember(chain))
}

pub async fn revoke(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, target: Value::parsed);
    let revocation = request.run(&ledger, &Revoke(target)).await?;
    request.run(&ledger, &CatchUp).await.ok();
    ok(&revocation)
}

pub async fn suspend(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, target: Value::parsed, suspended: Value::flag);
    ok(&request.run(&ledger, &Suspend { target, suspended }).await?)
}

pub async fn trust(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, key: Value::parsed, trusted: Value::flag);
    ok(&request.run(&ledger, &SetTrust { key, trusted }).await?)
}

pub async fn roots(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>);
    ok(&request.run(&ledger, &ListRoots).await?)
}

pub async fn register_agent(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, subject: Value::name, keys: list_of);
    ok(&request.run(&ledger, &RegisterAgent { subject, keys }).await?)
}

pub async fn balance(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, mandate: known_id);
    ok(&request.run(&ledger, &GetBalance(mandate)).await?)
}

pub async fn tree(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>; mandate: known_id);
    let trees = request.run(&ledger, &GetTree(mandate)).await?;
    let text = trees.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
    Ok(format!(r#"{{"mandates":{},"text":{}}}"#, ok(&trees)?, ok(&text)?))
}

pub async fn reservation(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, reservation: Value::parsed);
    ok(&request.run(&ledger, &GetReservation(reservation)).await?)
}

pub async fn unsettled(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>);
    ok(&request.run(&ledger, &ListUnsettled).await?)
}

pub async fn explain(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, decision: Value::parsed);
    ok(&request.run(&ledger, &Explain(decision)).await?)
}

pub async fn events(request: &Request) -> Answer {
    take!(request; ledger: get::<Ledger>, last: Value::count);
    let last = usize::try_from(last).unwrap_or(usize::MAX);
    let log = if ledger.is_hosted() {
        host::events(&request.channel, last).await?
    } else {
        ledger.store()?.events(last)?
    };
    ok(&operator::latest(log, request.run(&ledger, &ListRefusals).await?, last))
}

fn known_id(value: &Value) -> Result<MandateId, Error> {
    MandateId::to_look_up(value.text()?)
}
