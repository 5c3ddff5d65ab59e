//! Mandat's bridge as a Node extension module. `docs/bridge.md` describes the protocol.

use mandat::bridge::{self, Input};
use napi::bindgen_prelude::{Object, Uint8Array};
use napi::{Env, Result};
use napi_derive::napi;

/// Answers a request on the caller's thread.
#[napi]
pub fn call(request: String, body: String) -> String {
    bridge::call(Input::Text(request.into()), Input::Text(body.into()))
}

/// The same, for a body that need not be text.
#[napi]
pub fn call_with_bytes(request: String, body: Uint8Array) -> String {
    bridge::call(Input::Text(request.into()), Input::Text(body.to_vec()))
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
