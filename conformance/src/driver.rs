//! A driver's process, spoken to a line at a time.

use crate::Places;
use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::{thread, time::Duration};

/// How long a driver has to end, once its input has.
const TIME_TO_END: Duration = Duration::from_secs(20);

/// One language's driver. Once it has died or hung, every request to it fails at once.
pub struct Driver {
    /// Its column in the matrix.
    pub name: String,
    command: Vec<String>,
    /// Where its ledgers go, if not into memory.
    pub(crate) places: Option<Places>,
    /// Where the latest went.
    place: Option<String>,
    process: Child,
    requests: Sender<String>,
    answers: Receiver<String>,
    patience: Duration,
    lost: Option<&'static str>,
}

impl Driver {
    /// Starts `command`, which has `patience` for each answer.
    pub fn start(name: &str, command: &[String], patience: Duration) -> Result<Driver> {
        let (program, arguments) = command.split_first().context("a driver has no command")?;
        let mut process = Command::new(program)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context(format!("the {name} driver does not start"))?;
        let (mut input, output) =
            process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
        let ((requests, to_write), (read, answers)) = (channel::<String>(), channel());
        // Both ends have a thread, since a driver that hangs can block a write as well as a read.
        thread::spawn(move || {
            to_write.iter().try_for_each(|line| input.write_all(line.as_bytes()))
        });
        thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| read.send(line))
        });
        let (name, command, (places, place, lost)) = (name.into(), command.into(), <_>::default());
        Ok(Driver { name, command, places, place, process, requests, answers, patience, lost })
    }

    /// Has it keep each new ledger in one of these places.
    pub fn keeping(mut self, places: Places) -> Driver {
        self.places = Some(places);
        self
    }

    /// Ends its process, and opens the latest ledger in a new one.
    pub(crate) fn reopen(&mut self, now: u64) -> Result<()> {
        self.end();
        let mut next = Driver::start(&self.name, &self.command, self.patience)?;
        (next.places, next.place) = (self.places.take(), self.place.take());
        *self = next;
        self.demand(&json!({"do": "open", "place": self.place, "now": now})).map(drop)
    }

    /// The answer to a request, which may be a refusal.
    pub fn ask(&mut self, request: &Value) -> Result<Value> {
        if self.lost.is_none() {
            let mut request = request.clone();
            if let Some(places) = self.places.as_mut().filter(|_| request["do"] == "ledger") {
                self.place = Some(places.fresh()?);
                request["place"] = json!(self.place);
            }
            // A driver that is gone shows as the end of its answers.
            self.requests.send(format!("{request}\n")).ok();
            self.lost = Some(match self.answers.recv_timeout(self.patience) {
                Ok(line) => match serde_json::from_str(&line) {
                    Ok(answer @ Value::Object(_)) => return Ok(answer),
                    _ => "wrote a line that is no JSON object",
                },
                Err(RecvTimeoutError::Timeout) => "hung",
                Err(RecvTimeoutError::Disconnected) => "died",
            });
        }
        Err(anyhow!("the {} driver {}", self.name, self.lost.unwrap_or_default()))
    }

    /// The answer to a request that must not be refused.
    pub fn demand(&mut self, request: &Value) -> Result<Value> {
        let answer = self.ask(request)?;
        if answer.get("error").is_some() {
            bail!("{} refused {}: {answer}", self.name, request["do"]);
        }
        Ok(answer)
    }

    /// Its input is closed first, so that it can stop whatever it has started.
    fn end(&mut self) {
        self.requests = channel().0;
        if self.lost.is_none() {
            self.answers.recv_timeout(TIME_TO_END).ok();
        }
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.end();
    }
}
