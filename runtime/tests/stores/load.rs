//! Work to put on a ledger: a past with one of everything, callers that keep on, and faults in them.

use crate::forger::{Holder, budget};
use crate::scene::{START, Scene};
use mandat::{Clock, Outcome, ReservationId, Time};
use serde_json::json;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Barrier, Mutex};
use std::thread;

/// Leaves 50 EUR in the root, and a reservation in each state.
pub struct Past {
    pub root: Holder,
    pub revoked: Holder,
    pub used_proof: String,
    pub running: ReservationId,
}

impl Past {
    pub fn of(scene: &Scene) -> Past {
        let quotas = json!([{"meter": "tokens", "limit": "100"}]);
        let root = scene.root(json!({"constraints": {"quotas": quotas}}));
        let (child, revoked) = (scene.allocated(&root, budget(40)), root.child(json!({})));
        let pay = |holder, euros| scene.pay(holder, euros).facts(json!({"usage": {"tokens": "1"}}));
        pay(&child, 7).spend();
        scene.ledger.cancel(pay(&child, 1).reserve()).unwrap();
        scene.ledger.settle(pay(&child, 2).start(), Outcome::Held).unwrap();
        let (running, used_proof) = (pay(&root, 6).start(), pay(&root, 4).text());
        assert_eq!(scene.verdict(&used_proof), "allow");
        scene.ledger.revoke(revoked.id).unwrap();
        Past { root, revoked, used_proof, running }
    }
}

pub fn rich_root(scene: &Scene) -> Holder {
    scene.root(budget(1_000_000))
}

/// Runs `event` while a thread for each caller repeats `call`, which it also does before and after.
pub fn under_load<C: Sync, A: Send, T>(
    callers: &[C],
    call: impl Fn(&C) -> A + Sync,
    event: impl FnOnce() -> T,
) -> (T, Vec<A>) {
    struct Ending<'a>(&'a AtomicBool);
    impl Drop for Ending<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let answers = Mutex::new(callers.iter().map(&call).collect::<Vec<_>>());
    let (start, is_over) = (Barrier::new(callers.len() + 1), AtomicBool::new(false));
    let outcome = thread::scope(|scope| {
        for caller in callers {
            scope.spawn(|| {
                start.wait();
                let mut is_last = false;
                while !is_last {
                    is_last = is_over.load(SeqCst);
                    let answer = call(caller);
                    answers.lock().unwrap().push(answer);
                }
            });
        }
        let _ending = Ending(&is_over);
        start.wait();
        event()
    });
    (outcome, answers.into_inner().unwrap())
}

/// A clock that runs a hook with the number of each reading. Every transaction reads it.
pub struct HookedClock<F>(AtomicUsize, F);

impl<F: Fn(usize) + Send + Sync> HookedClock<F> {
    pub fn new(hook: F) -> Self {
        HookedClock(AtomicUsize::new(0), hook)
    }
}

impl<F: Fn(usize) + Send + Sync> Clock for HookedClock<F> {
    fn now(&self) -> Time {
        self.1(self.0.fetch_add(1, SeqCst));
        Time(START)
    }
}

/// A panic that prints nothing.
pub fn die() {
    resume_unwind(Box::new(()));
}

pub fn dying_at(step: usize) -> impl Clock {
    HookedClock::new(move |reading| {
        if reading == step {
            die();
        }
    })
}
