//! Sees one order through, with exactly the retries that Mandat promises to stop: the same holder
//! and idempotency key at any time, and new keys while the call is dispatched or held.

use crate::fleet::{PATIENCE, Tally};
use crate::history::Fault;
use crate::line::{Ending, Line, Message, Order, Placing, Task, Written};
use crate::purses::{Holder, ORDERS_A_PURSE};
use crate::supplier::Delivery;
use crate::trial::Trial;
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use mandat::{Draft, Reason, ReservationId, State};
use std::io::{self, ErrorKind};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::{Duration, Instant};

pub fn see_through(trial: &Trial, number: u64) -> Result<()> {
    let mut random = Rng::with_seed(Rng::with_seed(trial.plan.seed).u64(..) ^ number);
    let order = Order { euros: random.u32(1..=20), number };
    let mut clerk = Clerk { trial, order, random, end: Instant::now() + PATIENCE };
    clerk.work().with_context(|| format!("order {number}"))
}

struct Clerk<'a> {
    trial: &'a Trial,
    order: Order,
    random: Rng,
    end: Instant,
}

/// How far a task got, by what its gate said.
#[derive(Default)]
struct Progress {
    dispatched: Option<ReservationId>,
    committing: bool,
}

impl Clerk<'_> {
    fn work(&mut self) -> Result<()> {
        let purse = self.trial.purses.of_order(self.order.number)?;
        // Every other purse is allocated, and the rest share the root's budget.
        if self.order.number.is_multiple_of(2 * ORDERS_A_PURSE) {
            self.complete(&Task::Allocate(purse.chain.clone()))?;
        }
        if self.random.u8(..12) == 0 {
            let dismissed = purse.child(Draft::new("agent:dismissed"))?;
            self.complete(&Task::Revoke(dismissed.id))?;
            self.expect_refusal(dismissed, Reason::Revoked)?;
        }
        self.place(&purse)
    }

    fn place(&mut self, purse: &Holder) -> Result<()> {
        let mut placing = self.placing(purse.clone(), "order");
        loop {
            let (ending, progress) = self.ask_a_gate(&Task::Place(placing.clone()))?;
            placing.is_retry = true;
            if progress.dispatched.is_some() && !progress.committing {
                let replacement = purse.child(Draft::new("agent:replacement"))?;
                self.expect_refusal(replacement, Reason::OutcomeUnknown)?;
            }
            match ending {
                // A framework may also repeat a call that went well.
                Ending::Done if self.random.u8(..8) == 0 => {}
                Ending::Done | Ending::Refused(Reason::BudgetExceeded, _) => return Ok(()),
                // The second is a dead gate's dispatch, which PostgreSQL finished just before ours.
                Ending::Refused(Reason::AlreadyExecuted | Reason::InvalidTransition, _) => {
                    self.complete(&Task::Reconcile(self.order))?;
                    if self.trial.supplier.has(|it| it.order.number == self.order.number) {
                        return Ok(());
                    }
                }
                Ending::Unconfirmed => {}
                ending => ensure!(is_interruption(&ending), "it ended as {ending:?}"),
            }
        }
    }

    fn expect_refusal(&mut self, holder: Holder, reason: Reason) -> Result<()> {
        let placing = self.placing(holder, "other");
        match self.insist(&Task::Place(placing))? {
            Ending::Refused(given, _) if given == reason => {}
            ending => {
                let breach = format!("order {} was {ending:?}, not {reason}", self.order.number);
                self.trial.history().breaches.push(breach);
            }
        }
        Ok(())
    }

    fn placing(&mut self, holder: Holder, prefix: &str) -> Placing {
        let (order, in_steps) = (self.order, self.random.u8(..4) == 0);
        let idempotency_key = format!("{prefix}-{}", order.number);
        Placing { order, holder, idempotency_key, in_steps, is_retry: false }
    }

    fn complete(&mut self, task: &Task) -> Result<()> {
        match self.insist(task)? {
            Ending::Done => Ok(()),
            ending => bail!("{} ended as {ending:?}", serde_json::to_string(task)?),
        }
    }

    fn insist(&mut self, task: &Task) -> Result<Ending> {
        loop {
            let (ending, _) = self.ask_a_gate(task)?;
            if !is_interruption(&ending) {
                return Ok(ending);
            }
        }
    }

    fn ask_a_gate(&mut self, task: &Task) -> Result<(Ending, Progress)> {
        let (mut line, gate) = loop {
            ensure!(Instant::now() < self.end, "it never came to an end");
            match self.trial.fleet.take_line()? {
                Some(found) => break found,
                None => thread::sleep(Duration::from_millis(5)),
            }
        };
        let (began, mut progress) = (Instant::now(), Progress::default());
        let ending = match self.converse(&mut line, &gate, task, &mut progress) {
            Err(error) if is_hang_up(&error) => Ending::Killed,
            other => other.context("a gate hangs")?,
        };
        self.record(&ending, &progress, &gate, began);
        if !matches!(ending, Ending::Killed) {
            self.trial.fleet.give_back(line, gate);
        }
        if matches!(ending, Ending::Refused(Reason::LedgerUnavailable, _)) {
            thread::sleep(Duration::from_millis(20));
        }
        Ok((ending, progress))
    }

    fn converse(
        &mut self,
        line: &mut Line,
        gate: &Tally,
        task: &Task,
        progress: &mut Progress,
    ) -> io::Result<Ending> {
        let supplier = &self.trial.supplier;
        line.send(task)?;
        loop {
            match line.receive()? {
                Message::Acknowledged(written) => {
                    self.trial.history().acknowledge(written);
                    if let Written::Dispatch(id) = written {
                        progress.dispatched = Some(id);
                        gate.dispatches.fetch_add(1, Ordering::Relaxed);
                    }
                }
                Message::Buy(order, reservation) => {
                    line.send(&supplier.take(Delivery { order, reservation }, &mut self.random))?
                }
                Message::Ask(id, state) => {
                    self.trial
                        .history()
                        .stranded
                        .extend((state == State::Dispatched).then_some(id));
                    line.send(&supplier.has(|it| it.reservation == Some(id)))?
                }
                Message::Committing => progress.committing = true,
                Message::Ended(ending) => return Ok(ending),
            }
        }
    }

    fn record(&self, ending: &Ending, progress: &Progress, gate: &Tally, began: Instant) {
        let mut history = self.trial.history();
        if let Ending::Refused(reason, _) = ending {
            *history.refusals.entry(*reason).or_default() += 1;
        }
        let fault = match ending {
            Ending::Killed => Some(Fault::Kill(gate.serial)),
            Ending::Refused(Reason::LedgerUnavailable, _) => {
                gate.outage_refusals.fetch_add(1, Ordering::Relaxed);
                history.outage.map(Fault::Outage)
            }
            Ending::Done if progress.committing => return history.pace = began.elapsed(),
            _ => None,
        };
        history.interrupted.extend(progress.dispatched.zip(fault));
    }
}

fn is_interruption(ending: &Ending) -> bool {
    matches!(ending, Ending::Killed | Ending::Refused(Reason::LedgerUnavailable, _))
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset
    )
}
