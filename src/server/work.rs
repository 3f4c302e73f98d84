//! Where work runs, so that the threads that serve connections never stay busy for long.

use tokio::sync::oneshot;
use tokio::task::spawn_blocking;

use crate::env::{Error, Workers};
use crate::platform::priority::lower_thread_priority;

/// Shorter work runs on the thread that took the call, since a hand-off would cost as much.
/// It is too short to be split, so it never waits for a helper that another pool is using.
const INLINE_MAX_NANOS: u64 = 2 * Workers::SHARD_MIN_NANOS - 1;
/// For work that may take long, such as reading a million apples.
pub const LONG_NANOS: u64 = 100_000_000;

/// Whether the caller of some work has gone.
pub type Interrupted<'a> = &'a (dyn Fn() -> bool + Sync);

/// Does work of about this length: here if it is short, and otherwise on a blocking thread, where
/// it finishes even if the caller has gone.
pub async fn run<T: Send + 'static>(
    nanos: u64,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    if nanos <= INLINE_MAX_NANOS {
        work()
    } else {
        spawn_blocking(work).await.map_err(unfinished)?
    }
}

/// Starts work of any length. Its thread, and those that it starts, give way to all others.
pub fn run_in_background<T: Send + 'static>(
    work: impl FnOnce(Interrupted) -> Result<T, Error> + Send + 'static,
) -> impl Future<Output = Result<T, Error>> {
    let (caller, awaited) = oneshot::channel();
    let started = std::thread::Builder::new().name("snake-batch".into()).spawn(move || {
        lower_thread_priority();
        let result = work(&|| caller.is_closed());
        caller.send(result).ok();
    });
    async move {
        started.map_err(unfinished)?;
        awaited.await.map_err(unfinished)?
    }
}

fn unfinished(cause: impl std::fmt::Display) -> Error {
    tracing::error!(%cause, "a call could not finish");
    Error::Connection(format!("the server could not finish: {cause}"))
}
