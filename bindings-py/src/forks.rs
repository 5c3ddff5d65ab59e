//! A fork copies the locks of other threads, but not the threads. So it waits until none is in Mandat.

use std::cell::Cell;
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

static NO_FORK: RwLock<()> = RwLock::new(());

thread_local! {
    static FORKING: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

pub fn held_off<T>(work: impl FnOnce() -> T) -> T {
    let _no_fork = NO_FORK.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

pub fn begin() {
    FORKING.set(Some(NO_FORK.write().unwrap_or_else(PoisonError::into_inner)));
}

pub fn end() {
    FORKING.take();
}
