//! Where work runs, so that the threads that serve connections never stay busy for long.

use tokio::sync::oneshot;

use crate::env::{Error, Workers};
use crate::platform::priority::lower_thread_priority;

/// Shorter work runs on the thread that took the call, since a hand-off would cost as much.
/// It is too short to be split, so it never waits for a helper that another pool is using.
const INLINE_MAX_NANOS: u64 = 2 * Workers::SHARD_MIN_NANOS - 1;

/// Does work of about this length: here if it is short, and otherwise on a blocking thread.
pub async fn run<T: Send + 'static, E: From<Error> + Send + 'static>(
    nanos: u64,
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E> {
    if nanos <= INLINE_MAX_NANOS { work() } else { run_blocking(work).await }
}

/// Does slow work on another thread. It finishes even if the caller has gone.
pub async fn run_blocking<T: Send + 'static, E: From<Error> + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E> {
    tokio::task::spawn_blocking(work).await.map_err(unfinished)?
}

/// Starts work of any length. Its thread, and those that it starts, give way to all others.
pub fn run_in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = Result<T, Error>> {
    let (result, awaited) = oneshot::channel();
    let started = std::thread::Builder::new().name("snake-batch".into()).spawn(move || {
        lower_thread_priority();
        result.send(work()).ok();
    });
    async move {
        started.map_err(unfinished)?;
        awaited.await.map_err(unfinished)
    }
}

/// The same for work that asks now and then whether its caller has gone.
pub async fn run_while_awaited<T: Send + 'static>(
    work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> T + Send + 'static,
) -> Result<T, Error> {
    let (caller, _waiting) = oneshot::channel::<()>();
    run_in_background(move || work(&|| caller.is_closed())).await
}

fn unfinished(cause: impl std::fmt::Display) -> Error {
    tracing::error!(%cause, "a call could not finish");
    Error::Connection(format!("the server could not finish: {cause}"))
}
