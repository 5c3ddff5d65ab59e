//! The command line. Doc comments here are the text of `--help`.

use clap::{Args, Parser, Subcommand};
use mandat::{Amount, Error, Ledger, Ttl};
use std::path::PathBuf;

const AFTER_HELP: &str = "\
A KEY is a public key (ed25519:…) or a key's PEM file. A file named - is standard input.
Exit status: 0 done or allowed, 1 refused, 2 wrong usage, 3 approval required.";

/// Signed mandates for AI agents: authority that only narrows, and budgets that cannot be copied.
#[derive(Parser)]
#[command(name = "mandat", bin_name = "mandat", version, after_help = AFTER_HELP)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a key, or show the public half of one
    #[command(subcommand)]
    Key(KeyCommand),
    /// Create a ledger
    Init {
        #[command(flatten)]
        ledger: LedgerPath,
        /// A key that may sign root mandates; repeat for more
        #[arg(long, value_name = "KEY", required = true)]
        root: Vec<String>,
    },
    /// Manage the keys that may sign root mandates
    #[command(subcommand)]
    Root(RootCommand),
    /// Reserve a subject's name for certain keys
    #[command(subcommand)]
    Agent(AgentCommand),

    /// Sign a root mandate, and print its chain
    Issue {
        #[command(flatten)]
        ledger: LedgerPath,
        /// The private key of a trusted root
        #[arg(long, value_name = "PEM")]
        key: PathBuf,
        /// Who is accountable for the tree
        #[arg(long)]
        sponsor: Option<String>,
        #[command(flatten)]
        draft: DraftOptions,
    },
    /// Sign a narrower child, and print its chain
    Delegate {
        #[command(flatten)]
        parent: Holder,
        /// Set the child's max_budget and max_uses aside in this ledger
        #[arg(long, env = "MANDAT_LEDGER", hide_env_values = true)]
        ledger: Option<PathBuf>,
        /// Set nothing aside: the child draws on whatever its parent has left
        #[arg(long)]
        share: bool,
        #[command(flatten)]
        draft: DraftOptions,
    },
    /// Sign one call, and print it ready for `authorize`
    Sign(CallOptions),
    /// Approve one call, and print the approval
    Approve {
        /// The approver's private key; without it, the call is only shown
        #[arg(long, value_name = "PEM")]
        key: Option<PathBuf>,
        /// The call's file, or its input_digest
        call: String,
        /// How long the approval may be used
        #[arg(long, default_value_t = Ttl::OF_APPROVAL)]
        ttl: Ttl,
    },

    /// Decide the call on standard input, and reserve its cost
    Authorize {
        #[command(flatten)]
        gate: Gate,
    },
    /// Set aside the budget and uses of the chain on standard input
    Allocate {
        #[command(flatten)]
        ledger: LedgerPath,
    },
    /// Mark the allowed call on standard input as running
    Dispatch {
        #[command(flatten)]
        gate: Gate,
        /// The reservation of its decision
        reservation: String,
    },
    /// Release a reservation that was never dispatched
    Cancel {
        #[command(flatten)]
        ledger: LedgerPath,
        /// The reservation
        reservation: String,
    },
    /// Record what became of a dispatched or held call
    #[command(visible_alias = "reconcile")]
    Settle {
        #[command(flatten)]
        ledger: LedgerPath,
        /// The reservation
        reservation: String,
        /// It took effect; it certainly did not; or nobody knows
        #[arg(value_parser = ["committed", "released", "held"])]
        outcome: String,
        /// What it really cost, if that is not what was reserved
        #[arg(long, allow_negative_numbers = true)]
        amount: Option<Amount>,
    },

    /// Stop, for good, every chain that contains a mandate or key
    Revoke(TargetOptions),
    /// Stop every chain that contains a mandate or key, until it is resumed
    Suspend(TargetOptions),
    /// Lift a suspension
    Resume(TargetOptions),
    /// Show what a mandate has spent and has left
    Balance {
        #[command(flatten)]
        ledger: LedgerPath,
        /// The mandate's id, or its chain's file
        mandate: String,
    },
    /// Show the known mandates with their budgets
    Tree {
        #[command(flatten)]
        ledger: LedgerPath,
        /// Only those under this mandate: its id, or its chain's file
        mandate: Option<String>,
    },
    /// List the dispatched and held reservations, which wait to be settled
    Reservations {
        #[command(flatten)]
        ledger: LedgerPath,
        /// Show this one instead, in whatever state it is
        reservation: Option<String>,
    },
    /// Show why a call was decided as it was
    Explain {
        #[command(flatten)]
        ledger: LedgerPath,
        /// The decision's id
        decision: String,
    },
    /// List the latest decisions and changes
    Events {
        #[command(flatten)]
        ledger: LedgerPath,
        /// How many
        #[arg(long, value_name = "N", default_value_t = 50)]
        last: usize,
    },

    /// Show a chain's effective authority, link by link
    Inspect {
        /// The chain's file
        #[arg(default_value = "-")]
        chain: PathBuf,
    },
    /// Compare the effective authority of two mandates
    Diff {
        /// The file of the first chain
        before: PathBuf,
        /// The file of the second chain
        after: PathBuf,
    },
    /// Check a draft, and print it normalised
    Lint {
        /// The draft's file
        draft: PathBuf,
    },
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Write a new private key that only you can read, and print its public key
    New {
        /// Where to write it; an existing file is never overwritten
        file: PathBuf,
    },
    /// Print the public key of a PEM file
    Show {
        /// A private or public key
        file: PathBuf,
    },
}

#[derive(Subcommand)]
pub enum RootCommand {
    /// Let a key sign root mandates
    Add {
        #[command(flatten)]
        ledger: LedgerPath,
        /// The key
        key: String,
    },
    /// Stop every chain whose root a key signed, until it is added again
    Remove {
        #[command(flatten)]
        ledger: LedgerPath,
        /// The key
        key: String,
    },
    /// List the keys that may sign root mandates
    List {
        #[command(flatten)]
        ledger: LedgerPath,
    },
}

#[derive(Subcommand)]
pub enum AgentCommand {
    /// Refuse every link that uses this subject with another key
    Register {
        #[command(flatten)]
        ledger: LedgerPath,
        /// The subject
        subject: String,
        /// Its keys, in place of any that it had
        #[arg(value_name = "KEY", required = true)]
        keys: Vec<String>,
    },
}

#[derive(Args)]
pub struct LedgerPath {
    /// The ledger's SQLite file
    #[arg(
        id = "ledger",
        long,
        value_name = "LEDGER",
        env = "MANDAT_LEDGER",
        hide_env_values = true
    )]
    pub path: PathBuf,
}

impl LedgerPath {
    pub fn open(&self) -> Result<Ledger, Error> {
        Ledger::open(&self.path)
    }
}

#[derive(Args)]
pub struct Gate {
    #[command(flatten)]
    ledger: LedgerPath,
    /// This gate's audience [default: the ledger's id]
    #[arg(long)]
    audience: Option<String>,
}

impl Gate {
    pub fn open(&self) -> Result<Ledger, Error> {
        let ledger = self.ledger.open()?;
        Ok(self
            .audience
            .as_ref()
            .map_or_else(|| ledger.clone(), |audience| ledger.with_audience(audience)))
    }
}

#[derive(Args)]
pub struct TargetOptions {
    #[command(flatten)]
    pub ledger: LedgerPath,
    /// A mandate's id or its chain's file, or a KEY
    #[arg(value_name = "ID-OR-KEY")]
    pub target: String,
}

#[derive(Args)]
pub struct Holder {
    /// The file of your chain
    #[arg(long, value_name = "FILE")]
    pub chain: PathBuf,
    /// Your private key, which the chain's last link names
    #[arg(long, value_name = "PEM")]
    pub key: PathBuf,
}

#[derive(Args)]
#[command(next_help_heading = "The draft (an option replaces what the file says)")]
pub struct DraftOptions {
    /// The draft's JSON file
    pub draft: Option<PathBuf>,
    /// A name for the agent, such as agent:buyer
    #[arg(long)]
    pub subject: Option<String>,
    /// The key of the agent that will hold the mandate
    #[arg(long, value_name = "KEY")]
    pub proof_key: Option<String>,
    /// How long it lives, such as 15m or 8h
    #[arg(long)]
    pub ttl: Option<Ttl>,
    /// An action that it allows; repeat for more
    #[arg(long = "action", value_name = "ACTION")]
    pub actions: Vec<String>,
    /// The unit of its amounts, such as EUR
    #[arg(long)]
    pub currency: Option<String>,
    /// The most that it and its descendants may spend
    #[arg(long, value_name = "AMOUNT")]
    pub max_budget: Option<String>,
    /// The most calls that it and its descendants may make
    #[arg(long, value_name = "N")]
    pub max_uses: Option<u64>,
}

#[derive(Args)]
pub struct CallOptions {
    #[command(flatten)]
    pub holder: Holder,
    /// The tool's action
    pub action: String,
    /// Its arguments: JSON, or @FILE
    #[arg(long, value_name = "JSON", default_value = "{}")]
    pub args: String,
    /// The tool's mapping from arguments to facts: JSON, or @FILE
    #[arg(long, value_name = "JSON")]
    pub mapping: Option<String>,
    /// Facts that you looked up yourself: JSON, or @FILE
    #[arg(long, value_name = "JSON")]
    pub facts: Option<String>,
    /// The gate that the call is for [default: the ledger's id]
    #[arg(long)]
    pub audience: Option<String>,
    /// What the call is for [default: the mandate's purpose, if it has just one]
    #[arg(long)]
    pub purpose: Option<String>,
    /// Names this attempt, so that a retry of it cannot run twice
    #[arg(long, value_name = "TEXT")]
    pub idempotency_key: Option<String>,
    /// The file of an approval; repeat for more
    #[arg(long = "approval", value_name = "FILE")]
    pub approvals: Vec<PathBuf>,
}
