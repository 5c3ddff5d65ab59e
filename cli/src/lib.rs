//! The `mandat` command as a library, so that each package can carry it.

#![forbid(unsafe_code)]
#![warn(clippy::unwrap_used, clippy::expect_used)]

mod arguments;
mod gate;
mod holder;
mod input;
mod operator;
mod report;
mod review;
mod words;

use arguments::{Arguments, Command};
use clap::Parser;
use mandat::Error;
use report::Report;
use std::ffi::OsString;

/// Runs a command line, the program's name first, and returns the exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    match Arguments::try_parse_from(&arguments) {
        Ok(Arguments { command, json }) => {
            execute(command).unwrap_or_else(Report::refusal).print(json)
        }
        Err(usage) if usage.use_stderr() => {
            Report::wrong_usage(&usage).print(arguments.iter().any(|word| word == "--json"))
        }
        Err(help) => help.print().map_or(1, |()| 0),
    }
}

fn execute(command: Command) -> Result<Report, Error> {
    match command {
        Command::Key(command) => holder::key(command),
        Command::Init { ledger, root } => operator::init(&ledger, &root),
        Command::Root(command) => operator::root(command),
        Command::Agent(command) => operator::agent(command),

        Command::Issue { ledger, key, sponsor, draft } => {
            holder::issue(&ledger.open()?, &key, sponsor, draft)
        }
        Command::Delegate { parent, ledger, share, draft } => {
            holder::delegate(&parent, ledger, share, draft)
        }
        Command::Sign(call) => holder::sign(call),
        Command::Approve { key, call, ttl } => holder::approve(key.as_deref(), &call, ttl),

        Command::Authorize { gate } => gate::authorize(&gate),
        Command::Allocate { ledger } => gate::allocate(&ledger.open()?),
        Command::Dispatch { gate, reservation } => gate::dispatch(&gate.open()?, &reservation),
        Command::Cancel { ledger, reservation } => gate::cancel(&ledger.open()?, &reservation),
        Command::Settle { ledger, reservation, outcome, amount } => {
            gate::settle(&ledger.open()?, &reservation, &outcome, amount)
        }

        Command::Revoke(target) => operator::revoke(&target),
        Command::Suspend(target) => operator::suspend(&target, true),
        Command::Resume(target) => operator::suspend(&target, false),
        Command::Balance { ledger, mandate } => operator::balance(&ledger.open()?, &mandate),
        Command::Tree { ledger, mandate } => operator::tree(&ledger.open()?, mandate.as_deref()),
        Command::Reservations { ledger, reservation } => {
            operator::reservations(&ledger.open()?, reservation.as_deref())
        }
        Command::Explain { ledger, decision } => operator::explain(&ledger.open()?, &decision),
        Command::Events { ledger, last } => operator::events(&ledger.open()?, last),

        Command::Inspect { chain } => review::inspect(&chain),
        Command::Diff { before, after } => review::diff(&before, &after),
        Command::Lint { draft } => review::lint(&draft),
    }
}
