//! The whole API as JSON requests and answers, so that a binding only converts values.
//! `docs/bridge.md` describes the protocol.

mod evidence;
mod gate;
mod handles;
mod holder;
mod host;
mod ledgers;
mod operator;
mod policy;
mod request;
mod waiting;

pub use handles::free;
pub(crate) use host::{log, place_of, run};
pub use request::Input;
pub(crate) use waiting::Channel;

#[cfg(target_family = "wasm")]
pub(crate) use host::look_at;

#[cfg(target_family = "wasm")]
pub use crate::system::supply;

use crate::{Error, Reason};
use request::{Answer, Request};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Answers one request. `body` is what is large or comes from outside: a call, a chain, arguments.
///
/// The answer is a JSON object with one member: `ok`, `error`, or `store` if the request waits for
/// the host's store. Any thread may call this, and it never panics.
pub fn call(request: Input, body: Input) -> String {
    let answer = stopping_panics(|| {
        let request = Request::new(request, body)?;
        match request.op()? {
            "resume" => waiting::resume(request),
            _ => waiting::start(request, answer),
        }
    });
    answer.unwrap_or_else(|error| {
        format!(r#"{{"error":{}}}"#, crate::json::to_text(&error).unwrap_or_default())
    })
}

async fn answer(request: Request) -> Answer {
    let request = &request;
    match request.op()? {
        "generate_key" => holder::generate_key(request),
        "read_key" => holder::read_key(request),
        "write_key" => holder::write_key(request),
        "issue" => holder::issue(request).await,
        "delegate" => holder::delegate(request).await,
        "hold" => holder::hold(request),
        "prove" => holder::prove(request),
        "sign_approval" => holder::sign_approval(request),
        "may_call" => holder::may_call(request),
        "inspect" => holder::inspect(request),
        "lint" => holder::lint(request),

        "create" => ledgers::create(request).await,
        "open" => ledgers::open(request).await,
        "with" => ledgers::with(request),
        "snapshot" => ledgers::snapshot(request).await,
        "from_snapshot" => ledgers::from_snapshot(request),
        "refresh" => ledgers::refresh(request),
        "testing" => ledgers::testing(request).await,
        "clock" => ledgers::clock(request),
        "free" => ledgers::free(request),

        "mapping" => gate::mapping(request),
        "facts" => gate::facts(request),
        "attributes" => gate::attributes(request),
        "catalog_facts" => gate::catalog_facts(request).await,
        "http_args" => gate::http_args(request),
        "redact" => gate::redact(request),
        "authorize" => gate::authorize(request).await,
        "dispatch" => gate::dispatch(request).await,
        "cancel" => gate::cancel(request).await,
        "settle" => gate::settle(request).await,
        "begin" => gate::begin(request).await,
        "refuse" => gate::refuse(request).await,
        "finish" => gate::finish(request).await,

        "allocate" => operator::allocate(request).await,
        "revoke" => operator::revoke(request).await,
        "suspend" => operator::suspend(request).await,
        "trust" => operator::trust(request).await,
        "roots" => operator::roots(request).await,
        "register_agent" => operator::register_agent(request).await,
        "balance" => operator::balance(request).await,
        "tree" => operator::tree(request).await,
        "reservation" => operator::reservation(request).await,
        "unsettled" => operator::unsettled(request).await,
        "explain" => operator::explain(request).await,
        "block" => operator::block(request).await,
        "rotate_root" => operator::rotate_root(request).await,
        "agents" => operator::agents(request).await,
        "approval_requests" => operator::approval_requests(request).await,
        "approval_request" => operator::approval_request(request).await,
        "submit_approval" => operator::submit_approval(request).await,
        "reject" => operator::reject(request).await,

        "test_bundle" => policy::test(request),
        "sign_bundle" => policy::sign(request),
        "diff_policy" => policy::diff(request).await,
        "activate_policy" => policy::activate(request).await,
        "roll_back_policy" => policy::roll_back(request).await,
        "active_policy" => policy::active(request).await,
        "bundle" => policy::bundle(request).await,
        "template" => policy::template(request).await,

        "events" => evidence::events(request).await,
        "export" => evidence::export(request).await,
        "sink" => evidence::sink(request).await,
        "acknowledge" => evidence::acknowledge(request).await,
        "checkpoint" => evidence::checkpoint(request).await,
        "verify_log" => evidence::verify_log(request).await,
        "receipt" => evidence::receipt(request).await,
        "suggest" => evidence::suggest(request).await,
        "verify_export" => evidence::verify_export(request),
        "verify_receipt" => evidence::verify_receipt(request),
        _ => Err(Error::malformed("is not an operation of this version").under("op")),
    }
}

/// Stores undo their transaction as a panic unwinds, so all is still usable afterwards.
fn stopping_panics<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new(Reason::InternalError, "Mandat panicked")))
}
