//! Cutting a stream of bytes into lines of bounded length.

use super::message::MOST_BYTES;
use std::{io::BufRead, mem};

/// How much is read at once.
pub const CHUNK: usize = 64 << 10;

#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
    too_long: bool,
}

pub struct TooLong;

impl Lines {
    /// The lines that `chunk` completes, without their line breaks.
    pub fn feed(&mut self, mut chunk: &[u8]) -> Vec<Result<Vec<u8>, TooLong>> {
        let mut lines = Vec::new();
        while chunk.read_until(b'\n', &mut self.partial).is_ok_and(|count| count > 0) {
            let ended = self.partial.pop_if(|byte| *byte == b'\n').is_some();
            if self.too_long || self.partial.len() > MOST_BYTES {
                (self.partial, self.too_long) = (Vec::new(), true);
            }
            if ended {
                let mut line = mem::take(&mut self.partial);
                line.pop_if(|byte| *byte == b'\r');
                lines.push(if mem::take(&mut self.too_long) { Err(TooLong) } else { Ok(line) });
            }
        }
        lines
    }
}
