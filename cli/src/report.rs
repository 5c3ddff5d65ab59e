//! What a command has to say, for a program and for a person.

use crate::words;
use mandat::{Error, json};
use serde::Serialize;
use std::io::{self, Write};

pub const REFUSED: u8 = 1;
const WRONG_USAGE: u8 = 2;
pub const APPROVAL_REQUIRED: u8 = 3;

/// Standard output has only the result, so that it can be redirected. Remarks go to standard error.
pub struct Report {
    json: String,
    text: Text,
    remark: String,
    status: u8,
}

enum Text {
    Prose(String),
    /// To be read back by a program, so no character may change.
    Data(String),
}

impl Report {
    pub fn new(json: &impl Serialize, text: impl ToString) -> Result<Report, Error> {
        Ok(Report {
            json: json::to_text(json)?,
            text: Text::Prose(text.to_string()),
            remark: String::new(),
            status: 0,
        })
    }

    pub fn data(json: &impl Serialize, data: String) -> Result<Report, Error> {
        Ok(Report { text: Text::Data(data), ..Report::new(json, "")? })
    }

    pub fn remark(self, remark: impl Into<String>) -> Report {
        Report { remark: remark.into(), ..self }
    }

    pub fn status(self, status: u8) -> Report {
        Report { status, ..self }
    }

    pub fn refusal(error: Error) -> Report {
        let remark = format!("refused\n{}", words::issues(error.issues()));
        Report {
            json: json::to_text(&error).unwrap_or_default(),
            text: Text::Prose(String::new()),
            remark,
            status: REFUSED,
        }
    }

    pub fn wrong_usage(usage: &clap::Error) -> Report {
        let message = usage.render().to_string();
        Report::refusal(Error::malformed(message.trim())).remark(message.trim()).status(WRONG_USAGE)
    }

    pub fn print(self, json: bool) -> u8 {
        let (result, remark) = match self.text {
            _ if json => (self.json, String::new()),
            Text::Data(data) => (data, self.remark),
            Text::Prose(prose) => (inert(&prose), self.remark),
        };
        let printed = line(io::stdout(), &result);
        line(io::stderr(), &inert(&remark)).ok();
        match printed {
            // `mandat events | head` is not a failure, and a chain lost to a full disk is.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                line(io::stderr(), &format!("the result could not be written: {error}")).ok();
                REFUSED
            }
            _ => self.status,
        }
    }
}

fn line(mut to: impl Write, text: &str) -> io::Result<()> {
    if text.is_empty() { Ok(()) } else { writeln!(to, "{text}").and_then(|()| to.flush()) }
}

/// Spells out the characters that a terminal would obey, or that reorder what it shows.
fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && character != '\n') {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}
