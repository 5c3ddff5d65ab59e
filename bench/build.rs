//! Declares the build flag that picks dalek's paths, which the benchmark reads to name them.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(curve25519_dalek_backend, values(any()))");
}
