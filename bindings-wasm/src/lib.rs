//! Mandat's bridge as a wasm module. The host supplies the time and randomness with each request,
//! so the module needs nothing from outside. `docs/bridge.md` describes both ABIs.

#![cfg(target_family = "wasm")]

#[cfg(feature = "js")]
mod js;
#[cfg(not(feature = "js"))]
mod plain;

use mandat::Time;
use mandat::bridge::{self, Input};

fn answer(request: Vec<u8>, body: Vec<u8>, now: u64, seed: [u8; 32]) -> String {
    bridge::supply(Time(now), seed);
    bridge::call(Input::Text(request), Input::Text(body))
}
