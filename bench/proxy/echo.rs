//! A server and a client that do as little as they can, so that the proxy's share shows.

use crate::Result;
use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Connection {
    child: Child,
    answers: BufReader<ChildStdout>,
}

/// Answers each call with as many bytes as it asks for.
pub fn serve() -> Result<()> {
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let bytes = request["params"]["arguments"]["bytes"].as_u64().ok_or("no size")?;
        let result = json!({"content": [{"type": "text", "text": "y".repeat(bytes.try_into()?)}]});
        let response = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        io::stdout().write_all((serde_json::to_string(&response)? + "\n").as_bytes())?;
    }
    Ok(())
}

impl Connection {
    pub fn open(command: &mut Command) -> Result<Connection> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::with_capacity(1 << 16, child.stdout.take().ok_or("no output")?);
        Ok(Connection { child, answers })
    }

    pub fn call(&mut self, request: &str) -> Result<()> {
        self.child.stdin.as_mut().ok_or("no input")?.write_all(request.as_bytes())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        if answer.contains("yyyy") { Ok(()) } else { Err(format!("no echo: {answer}").into()) }
    }
}

impl Drop for Connection {
    /// Waiting closes its input first.
    fn drop(&mut self) {
        self.child.wait().ok();
    }
}
