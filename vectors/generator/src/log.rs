//! The hash chain of an export, as `docs/evidence.md` describes it.

use crate::json::{Fields, Json};
use crate::signing;
use sha2::{Digest, Sha256};

/// The end of a log. The default is that of an empty one.
#[derive(Clone, Copy, Default)]
pub struct LogHead {
    sequence: u64,
    hash: [u8; 32],
}

impl LogHead {
    pub fn after(self, event: &str) -> LogHead {
        let sequence = self.sequence + 1;
        let hashed = [&self.hash[..], &sequence.to_be_bytes(), event.as_bytes()].concat();
        LogHead { sequence, hash: Sha256::digest(hashed).into() }
    }

    pub fn fields(self) -> Fields {
        self.numbered_as("sequence")
    }

    pub fn numbered_as(self, name: &str) -> Fields {
        Fields::default()
            .with(name, Json::literal(self.sequence))
            .with("hash", Json::Text(signing::spelled(&self.hash)))
    }

    pub fn line(self, event: Json) -> String {
        Json::Object(self.fields().with("event", event)).to_string()
    }
}
