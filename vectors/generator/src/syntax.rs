//! Reads one statement of the source: `verb word… name=value… => word… name=value…`.

use crate::json::{Fields, Json};
use anyhow::{Context, Result, bail};

/// `T` in the source: the time at which every case starts.
pub const START: i64 = 1_800_000_000;

pub struct Statement {
    pub verb: String,
    pub given: Clause,
    pub expected: Clause,
}

#[derive(Default)]
pub struct Clause {
    pub words: Vec<String>,
    pub fields: Fields,
}

impl Statement {
    pub fn parse(text: &str) -> Result<Statement> {
        let (given, expected) = text.split_once(" => ").unwrap_or((text, ""));
        let (verb, given) = given.split_once(' ').unwrap_or((given, ""));
        Ok(Statement {
            verb: verb.into(),
            given: Reader(given).clause()?,
            expected: Reader(expected).clause()?,
        })
    }
}

/// Fields in the source's notation.
pub fn fields(text: &str) -> Result<Fields> {
    Ok(Reader(text).clause()?.fields)
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn clause(&mut self) -> Result<Clause> {
        let mut clause = Clause::default();
        while !self.0.trim().is_empty() && !self.eats('}') {
            let word = self.word()?.to_owned();
            if self.eats('=') {
                clause.fields.0.push((word, self.value()?));
            } else {
                clause.words.push(word);
            }
        }
        Ok(clause)
    }

    fn value(&mut self) -> Result<Json> {
        if self.eats('{') {
            let Clause { words, fields } = self.clause()?;
            if let Some(word) = words.first() {
                bail!("{word} has no value");
            }
            Ok(Json::Object(fields))
        } else if self.eats('[') {
            let mut members = Vec::new();
            while !self.eats(']') {
                members.push(self.value()?);
            }
            Ok(Json::List(members))
        } else if self.eats('"') {
            self.until('"').map(Json::text)
        } else if self.eats('`') {
            Ok(Json::Raw(self.until('`')?.into()))
        } else {
            bare(self.word()?)
        }
    }

    fn eats(&mut self, mark: char) -> bool {
        self.0.trim_start().strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    fn until(&mut self, mark: char) -> Result<&'a str> {
        let inside;
        (inside, self.0) = self.0.split_once(mark).context(format!("{mark} is not closed"))?;
        Ok(inside)
    }

    fn word(&mut self) -> Result<&'a str> {
        let (text, word);
        text = self.0.trim_start();
        (word, self.0) = text.split_at(text.find([' ', '=', ']', '}']).unwrap_or(text.len()));
        if word.is_empty() {
            bail!("expected a word at `{text}`");
        }
        Ok(word)
    }
}

fn bare(word: &str) -> Result<Json> {
    Ok(match word.split_at_checked(1) {
        Some(("-", "")) => Json::Absent,
        Some(("T", "")) => Json::literal(START),
        Some(("T", offset)) if offset.starts_with(['+', '-']) => {
            Json::literal(START + offset.parse::<i64>()?)
        }
        Some(("$", name)) => Json::Text(format!("${{{name}}}")),
        _ if matches!(word, "null" | "true" | "false") || word.parse::<i32>().is_ok() => {
            Json::literal(word)
        }
        _ => Json::text(word),
    })
}
