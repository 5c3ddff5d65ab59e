//! Text to [`Value`].
//!
//! This stands on a lexer rather than on `serde_json`, which turns an oversized integer into a
//! float without a word and reads numbers differently when another crate sets one of its features.

use super::{Number, Object, Value};
use crate::{Error, limits};
use alloc::{format, vec::Vec};
use hifijson::{Expect, SliceLexer, num::LexWrite, str::LexAlloc, token::Lex};

impl<'a> Value<'a> {
    /// Parses one JSON text, strictly.
    pub fn parse(text: &'a [u8]) -> Result<Self, Error> {
        if text.len() > limits::JSON_BYTES {
            return Err(Error::past_limit(limits::JSON_BYTES, "bytes of JSON"));
        }
        let mut lexer = SliceLexer::new(text);
        let parsed =
            lexer.exactly_one(Lex::ws_peek, |next, lexer| value(next, lexer, limits::DEPTH));
        parsed.map_err(|fault| match fault {
            Fault::Rule(error) => error,
            Fault::Syntax(error) => {
                let read = &text[..text.len() - lexer.as_slice().len()];
                let line = 1 + memchr::memchr_iter(b'\n', read).count();
                let column = read.len() - memchr::memrchr(b'\n', read).map_or(0, |end| end + 1) + 1;
                Error::malformed(format!("not valid JSON at line {line}, column {column}: {error}"))
            }
        })
    }
}

fn value<'a>(next: u8, lexer: &mut SliceLexer<'a>, depth: usize) -> Result<Value<'a>, Fault> {
    match next {
        b'"' => Ok(Value::String(lexer.discarded().str_string().map_err(syntax)?)),
        b'0'..=b'9' | b'-' => {
            let (literal, _) = lexer.num_string().validated().map_err(syntax)?;
            Ok(Value::Number(Number::checked(literal.into()).map_err(Fault::Rule)?))
        }
        b'[' | b'{' if depth == 0 => {
            Err(Fault::Rule(Error::past_limit(limits::DEPTH, "levels of nesting")))
        }
        b'[' => {
            let mut items = Vec::new();
            lexer.discarded().seq(b']', Lex::ws_peek, |next, lexer| {
                value(next, lexer, depth - 1).map(|item| items.push(item))
            })?;
            Ok(Value::Array(items))
        }
        b'{' => {
            // Room for a call or a proof at the top; below it, only what is used.
            let mut members = Vec::with_capacity(if depth == limits::DEPTH { 12 } else { 0 });
            lexer.discarded().seq(b'}', Lex::ws_peek, |next, lexer| {
                lexer.expect(|_| Some(next), b'"').ok_or(Expect::String)?;
                let key = lexer.str_string().map_err(syntax)?;
                lexer.expect(Lex::ws_peek, b':').ok_or(Expect::Colon)?;
                let next = lexer.ws_peek().ok_or(Expect::Value)?;
                value(next, lexer, depth - 1).map(|value| members.push((key, value)))
            })?;
            Object::new(members).map(Value::Object).map_err(Fault::Rule)
        }
        _ => Ok(lexer.null_or_bool().ok_or(Expect::Value)?.map_or(Value::Null, Value::Bool)),
    }
}

enum Fault {
    Syntax(hifijson::Error),
    Rule(Error),
}

fn syntax(error: impl Into<hifijson::Error>) -> Fault {
    Fault::Syntax(error.into())
}

impl From<Expect> for Fault {
    fn from(expected: Expect) -> Self {
        syntax(expected)
    }
}
