//! Just enough HTTP to be a proxy's client or server.

use serde_json::Value;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::{net::TcpStream, time::Duration};

/// A request or a response that is coming in.
pub struct Incoming(pub BufReader<TcpStream>);

pub struct Head {
    pub first_line: String,
    pub headers: HashMap<String, String>,
}

/// With the headers that the body calls for, unless `headers` has others. An empty one is left out.
pub fn post(url: &str, headers: &[(&str, &str)], body: &Value) -> Incoming {
    let (params, text) = (&body["params"], body.to_string());
    let length = text.len().to_string();
    let mut all =
        HashMap::from([("content-type", "application/json"), ("content-length", &length)]);
    if let Some(revision) = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str() {
        all.insert("mcp-protocol-version", revision);
        all.insert("mcp-method", body["method"].as_str().unwrap());
        all.insert("mcp-name", params["name"].as_str().unwrap_or_default());
    }
    all.extend(headers.iter().copied());
    send("POST", url, &Vec::from_iter(all), &text)
}

pub fn send(verb: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Incoming {
    let host = url.trim_start_matches("http://").trim_end_matches("/mcp");
    let headers = headers.iter().filter(|(_, value)| !value.is_empty());
    let headers: String = headers.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut incoming = Incoming::new(TcpStream::connect(host).unwrap());
    incoming.write(&format!("{verb} /mcp HTTP/1.1\r\nhost: {host}\r\n{headers}\r\n{body}"));
    incoming
}

impl Incoming {
    pub fn new(stream: TcpStream) -> Incoming {
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Incoming(BufReader::new(stream))
    }

    pub fn write(&mut self, text: &str) {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
    }

    pub fn head(&mut self) -> Head {
        let mut lines = self.lines().take_while(|line| !line.is_empty());
        let first_line = lines.next().unwrap();
        let pair = |line: String| line.split_once(": ").map(|(name, it)| (name.into(), it.into()));
        Head { first_line, headers: lines.filter_map(pair).collect() }
    }

    pub fn status(&mut self) -> u16 {
        self.head().first_line.split(' ').nth(1).unwrap().parse().unwrap()
    }

    /// The next message, whether it is the whole body or an event.
    pub fn message(&mut self) -> Value {
        let parsed = |line: String| serde_json::from_str(line.trim_start_matches("data: ")).ok();
        self.lines().filter_map(parsed).find(Value::is_object).unwrap()
    }

    pub fn is_hung_up(&mut self) -> bool {
        self.0.read(&mut [0]).unwrap() == 0
    }

    fn lines(&mut self) -> impl Iterator<Item = String> {
        (&mut self.0).lines().map(Result::unwrap)
    }
}
