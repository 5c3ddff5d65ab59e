//! Mandat's bridge as a Node extension module. `docs/bridge.md` describes the protocol.

use mandat::bridge::{self, Input};
use napi::{Env, Result, bindgen_prelude::Object};
use napi_derive::napi;

/// Answers a request on the caller's thread.
#[napi]
pub fn call(request: String, body: String) -> String {
    bridge::call(Input::Text(request.into()), Input::Text(body.into()))
}

/// Promises the answer to a request that may wait for a disk.
///
/// It does not use libuv's pool: four calls that wait for a locked ledger would stop every file
/// read and DNS look-up of the process.
#[napi]
pub fn call_off_thread(env: &Env, request: String, body: String) -> Result<Object<'_>> {
    let (deferred, promise) = env.create_deferred()?;
    blocking::unblock(move || {
        let answer = call(request, body);
        deferred.resolve(move |_| Ok(answer));
    })
    .detach();
    Ok(promise)
}
