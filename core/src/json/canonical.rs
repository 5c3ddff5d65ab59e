//! RFC 8785, except that an integer literal keeps all its digits.

use super::{Number, Value};
use crate::{Error, limits};
use alloc::{format, string::String};

impl Value<'_> {
    /// The canonical text, which is what a digest covers.
    pub fn canonical(&self) -> Result<String, Error> {
        self.canonical_within(limits::DEPTH, limits::JSON_BYTES)
    }

    /// A value that a binding built has met no parser, so the limits are checked here too.
    pub(crate) fn canonical_within(&self, depth: usize, bytes: usize) -> Result<String, Error> {
        let mut writer = Writer { text: String::with_capacity(512), bytes };
        writer.value(self, depth)?;
        Ok(writer.text)
    }
}

impl Number<'_> {
    /// The shortest text that reads back as the same number.
    pub(crate) fn write_canonical(&self, text: &mut String) {
        match self.literal() {
            "-0" => text.push('0'),
            literal if self.is_integer() => text.push_str(literal),
            _ => text.push_str(ryu_js::Buffer::new().format_finite(self.float())),
        }
    }
}

struct Writer {
    text: String,
    bytes: usize,
}

impl Writer {
    fn value(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        match value {
            Value::Null => self.text.push_str("null"),
            Value::Bool(flag) => self.text.push_str(if *flag { "true" } else { "false" }),
            Value::Number(number) => number.write_canonical(&mut self.text),
            Value::String(text) => self.string(text)?,
            Value::Array(_) | Value::Object(_) if depth == 0 => {
                return Err(Error::past_limit(limits::DEPTH, "levels of nesting"));
            }
            Value::Array(items) => {
                self.text.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.comma(index);
                    self.value(item, depth - 1)?;
                }
                self.text.push(']');
            }
            Value::Object(object) => {
                self.text.push('{');
                for (index, (key, member)) in object.iter().enumerate() {
                    self.comma(index);
                    self.string(key)?;
                    self.text.push(':');
                    self.value(member, depth - 1)?;
                }
                self.text.push('}');
            }
        }
        self.room_for(0)
    }

    fn string(&mut self, mut rest: &str) -> Result<(), Error> {
        self.room_for(rest.len())?;
        self.text.push('"');
        loop {
            let (plain, after) = rest.split_at(super::plain_prefix(rest.as_bytes()));
            self.text.push_str(plain);
            let Some(special) = after.bytes().next() else { break };
            match special {
                b'"' => self.text.push_str("\\\""),
                b'\\' => self.text.push_str("\\\\"),
                b'\n' => self.text.push_str("\\n"),
                b'\r' => self.text.push_str("\\r"),
                b'\t' => self.text.push_str("\\t"),
                0x08 => self.text.push_str("\\b"),
                0x0c => self.text.push_str("\\f"),
                control => self.text.push_str(&format!("\\u{control:04x}")),
            }
            rest = &after[1..];
        }
        self.text.push('"');
        Ok(())
    }

    fn comma(&mut self, index: usize) {
        if index > 0 {
            self.text.push(',');
        }
    }

    fn room_for(&self, more: usize) -> Result<(), Error> {
        if self.text.len() + more > self.bytes {
            return Err(Error::past_limit(self.bytes, "bytes of canonical JSON"));
        }
        Ok(())
    }
}
