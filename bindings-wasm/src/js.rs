//! The export for JavaScript hosts.

use wasm_bindgen::prelude::wasm_bindgen;

/// `now` is in seconds since 1970, and `seed` is 32 fresh random bytes. Without them it traps.
#[wasm_bindgen]
pub fn call(request: String, body: String, now: f64, seed: &[u8]) -> String {
    call_with_bytes(request, body.into(), now, seed)
}

/// The same, for a body that need not be text.
#[wasm_bindgen(js_name = callWithBytes)]
pub fn call_with_bytes(request: String, body: Vec<u8>, now: f64, seed: &[u8]) -> String {
    let Ok(seed) = seed.try_into() else { core::arch::wasm32::unreachable() };
    crate::answer(request.into(), body, now as u64, seed)
}
