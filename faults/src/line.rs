//! What the parent and one thread of a gate say to each other, as lines of JSON on a socket.
//! What a gate wrote before it was killed is still read, so the parent knows all that it was told.

use crate::purses::Holder;
use mandat::{MandateId, Reason, ReservationId, State};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

/// The tool's arguments.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Order {
    pub euros: u32,
    pub number: u64,
}

/// One try at an order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Placing {
    pub order: Order,
    pub holder: Holder,
    pub idempotency_key: String,
    /// Authorize and dispatch apart, as a gateway does, where a guard does both at once.
    pub in_steps: bool,
    pub is_retry: bool,
}

/// What a gate is asked to do.
#[derive(Serialize, Deserialize)]
pub enum Task {
    Place(Placing),
    Reconcile(Order),
    Allocate(String),
    Revoke(MandateId),
}

/// What a gate says while it does a task.
#[derive(Serialize, Deserialize)]
pub enum Message {
    Acknowledged(Written),
    /// To the supplier, which answers whether it confirms the order.
    Buy(Order, Option<ReservationId>),
    /// To the supplier, about a call in this state. It answers whether that was ordered.
    Ask(ReservationId, State),
    /// From here on, a commit may be on its way.
    Committing,
    Ended(Ending),
}

/// A write that the ledger acknowledged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Written {
    Allow(ReservationId),
    Dispatch(ReservationId),
    Commit(ReservationId),
    Release(ReservationId),
    Allocation(MandateId),
    Revocation(MandateId),
}

/// How a task ended.
#[derive(Debug, Serialize, Deserialize)]
pub enum Ending {
    Done,
    /// The supplier did not confirm the order.
    Unconfirmed,
    Refused(Reason, String),
    /// The parent's word for a line that went dead.
    Killed,
}

pub struct Line(BufReader<UnixStream>);

impl Line {
    pub fn new(stream: UnixStream) -> Line {
        Line(BufReader::new(stream))
    }

    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.0.get_mut().write_all((serde_json::to_string(message)? + "\n").as_bytes())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut text = String::new();
        self.0.read_line(&mut text)?;
        Ok(serde_json::from_str(text.strip_suffix('\n').ok_or(io::ErrorKind::UnexpectedEof)?)?)
    }
}
