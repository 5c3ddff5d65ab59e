//! Giving up on work that hangs. A thread cannot be stopped, so it is left to end by itself.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::{thread, time::Duration};

/// The work's result, or else one word for why there is none.
pub(super) fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, &'static str> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work()).ok()).map_err(|_| "no thread")?;
    receiver.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Timeout => "timeout",
        RecvTimeoutError::Disconnected => "panic",
    })
}
