//! A folder with a ledger, a root key and a mandate for 100 EUR.

use mandat_testbed::Database;
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Child, Command, Stdio};

pub const MAPPING: &str = r#"{"amount":"{euros}","currency":"EUR"}"#;

/// The folder, and its ledger's path or URL.
pub struct Desk(pub tempfile::TempDir, pub String);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Desk {
    pub fn new() -> Desk {
        Desk::at("ledger.db".into())
    }

    /// One on SQLite and, if there is a server, one on PostgreSQL.
    pub fn on_each_store() -> impl Iterator<Item = Desk> {
        empty_places("ledger.db").map(Desk::at)
    }

    pub fn at(ledger: String) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap(), ledger);
        desk.ok("key new org.pem");
        desk.ok("key new agent.pem");
        desk.ok("init --root org.pem");
        let terms =
            "--subject buyer --sponsor team --ttl 1h --action pay --currency EUR --max-budget 100";
        desk.write(
            "agent.chain",
            desk.ok(&format!("issue --key org.pem --proof-key agent.pem {terms}")),
        );
        desk
    }

    /// No word may hold a space.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mandat"));
        command.args(words.split(' ')).current_dir(&self.0).env("MANDAT_LEDGER", &self.1);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Starts the command, which then waits for its standard input.
    pub fn start(&self, words: &str) -> Child {
        self.command(words).spawn().unwrap()
    }

    /// Runs it where no ledger is known.
    pub fn offline(&self, words: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.command(words).env_remove("MANDAT_LEDGER").spawn().unwrap();
        feed(&mut child, input);
        finish(child)
    }

    pub fn run(&self, words: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.start(words);
        feed(&mut child, input);
        finish(child)
    }

    pub fn ok(&self, words: &str) -> String {
        let ran = self.run(words, "");
        assert_eq!(ran.status, 0, "mandat {words}: {}", ran.stderr);
        ran.stdout
    }

    pub fn json(&self, words: &str, input: impl AsRef<[u8]>) -> (i32, Value) {
        let ran = self.run(&format!("{words} --json"), input);
        (ran.status, ran.json())
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// `mandat WORDS > name`
    pub fn save(&self, name: &str, words: &str) {
        self.write(name, self.ok(words));
    }

    /// Makes `NAME.pem`, and returns its public key.
    pub fn key(&self, name: &str) -> String {
        self.ok(&format!("key new {name}.pem")).trim().into()
    }

    /// Changes the ledger's file behind its back.
    pub fn tamper(&self, sql: &str) {
        let file = rusqlite::Connection::open(self.0.path().join("ledger.db")).unwrap();
        file.execute_batch(sql).unwrap();
        assert!(file.total_changes() > 0, "{sql}");
    }

    /// Makes `child.chain`, which shares the agent's budget and key.
    pub fn constrain(&self, constraints: Value) {
        self.write("draft.json", json!({"constraints": constraints}).to_string());
        self.write("child.chain", self.child("draft.json"));
    }

    /// Makes `signed`.
    pub fn sign_bundle(&self, bundle: &Value) {
        self.write("bundle.json", bundle.to_string());
        self.save("signed", "policy sign bundle.json --key org.pem");
    }

    /// Activates a bundle, whatever it changes.
    pub fn activate(&self, bundle: &Value) {
        self.sign_bundle(bundle);
        let token = self.json("policy diff signed", "").1["acknowledge"].take();
        self.ok(&format!(
            "policy activate signed --acknowledge {}",
            token.as_str().unwrap_or("none")
        ));
    }

    /// The reason codes of a payment.
    pub fn pay(&self, chain: &str, euros: u32) -> Value {
        self.json("authorize", self.payment(chain, euros)).1["reason_codes"].take()
    }

    pub fn payment(&self, chain: &str, euros: u32) -> String {
        self.ok(&format!(r#"sign --chain {chain} --key agent.pem pay --args {{"euros":{euros}}} --mapping {MAPPING}"#))
    }

    pub fn child(&self, terms: &str) -> String {
        self.ok(&format!("delegate --share --chain agent.chain --key agent.pem --proof-key agent.pem --subject child {terms}"))
    }

    pub fn reserve(&self, call: &str) -> String {
        self.json("authorize", call).1["reservation"].as_str().unwrap().into()
    }

    pub fn available(&self) -> Value {
        self.json("balance agent.chain", "").1["budget"]["available"].take()
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON: {}{}", self.stdout, self.stderr))
    }
}

/// The URL of a role that has no ledger yet, if there is a server.
pub fn empty_url() -> Option<String> {
    let database = Database::named()?;
    mandat::Ledger::migrate(&database.url).unwrap();
    Some(database.organisation().unwrap())
}

pub fn empty_places(file: &str) -> impl Iterator<Item = String> + use<> {
    [file.into()].into_iter().chain(empty_url())
}

pub fn refusal((status, json): (i32, Value)) -> (i32, Value) {
    (status, json["reason_codes"].clone())
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

#[track_caller]
pub fn assert_shows(shown: &str, parts: &[&str]) {
    for part in parts {
        assert!(shown.contains(part), "{part:?} is not in:\n{shown}");
    }
}

pub fn feed(child: &mut Child, input: impl AsRef<[u8]>) {
    // A command that needs no input may be gone already.
    child.stdin.take().unwrap().write_all(input.as_ref()).ok();
}

pub fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}
