//! Harness.

fn main() {}
