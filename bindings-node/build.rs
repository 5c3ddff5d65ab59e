//! Sets the linker's options for a Node extension module.

fn main() {
    napi_build::setup();
}
