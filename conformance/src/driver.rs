//! A driver's process, spoken to a line at a time.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::{thread, time::Duration};

/// One language's driver. Once it has died or hung, every request to it fails at once.
pub struct Driver {
    /// Its column in the matrix.
    pub name: String,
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
        Ok(Driver { name: name.into(), process, requests, answers, patience, lost: None })
    }

    /// The answer to a request, which may be a refusal.
    pub fn ask(&mut self, request: &Value) -> Result<Value> {
        if self.lost.is_none() {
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
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
