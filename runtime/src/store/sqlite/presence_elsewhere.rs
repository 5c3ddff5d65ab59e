//! Only Linux offers us locks that outlast a stray `close`. Windows has no need of them.

use std::{io, path::Path};

pub(super) struct Presence;

impl Presence {
    pub fn new(_: &Path) -> io::Result<Presence> {
        Ok(Presence)
    }

    pub fn announce(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn leave(&self, disconnect: impl FnOnce()) {
        disconnect();
    }
}
