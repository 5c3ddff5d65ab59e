//! Dropping old events that are archived. An event says where the log then starts, so an audit can
//! tell this from events that somebody removed.

use super::checkpoints::GetCheckpoint;
use super::sinks::Sink;
use super::{EventKind, Halt, List, Operation, Transaction};
use crate::evidence::{Checkpoint, LogHead};

/// Reads the last event that may be dropped. Every sink must have it, and the latest checkpoint must
/// stay checkable.
pub struct GetPrunable;

impl Operation for GetPrunable {
    type Output = u64;

    fn writes(&self) -> bool {
        false
    }

    fn decide(&self, transaction: &mut Transaction) -> Result<u64, Halt> {
        let checkpoint =
            GetCheckpoint.decide(transaction)?.as_deref().map(Checkpoint::verify).transpose()?;
        let limits = transaction.listed::<Sink>(List::Sinks)?.into_iter().map(|sink| sink.cursor);
        let limits = limits.chain(checkpoint.map(|last| last.sequence.saturating_sub(1)));
        Ok(limits.fold(transaction.log_length()?, u64::min))
    }
}

/// Drops the events up to this one.
pub struct Prune(pub LogHead);

impl Operation for Prune {
    type Output = ();

    fn decide(&self, transaction: &mut Transaction) -> Result<(), Halt> {
        transaction.log(EventKind::Pruned { through: self.0.sequence, hash: self.0.hash });
        transaction.prune(self.0.sequence);
        Ok(())
    }
}
