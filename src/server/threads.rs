//! Where work runs, so that the threads that serve connections never stay busy for long.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::{Context, Poll};

use tokio::sync::oneshot;

use super::process;
use crate::env::{Error, Workers};

/// Shorter work runs on the thread that took the call, since a hand-off would cost as much.
/// It is too short to be split, so it never waits for a helper that another pool is using.
pub const INLINE_MAX_NANOS: u64 = 2 * Workers::SHARD_MIN_NANOS - 1;

/// Runs slow work on another thread. It finishes even if the caller has gone.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(unfinished(error)))
}

/// Starts work of any length. Its thread, and those that it starts, give way to all others.
pub fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = Result<T, Error>> {
    let (result, awaited) = oneshot::channel();
    let started = std::thread::Builder::new().name("snake-batch".into()).spawn(move || {
        process::lower_thread_priority();
        result.send(work()).ok();
    });
    async move {
        started.map_err(unfinished)?;
        awaited.await.map_err(unfinished)
    }
}

fn unfinished(cause: impl std::fmt::Display) -> Error {
    tracing::error!(%cause, "a call could not finish");
    Error::Connection(format!("the server could not finish: {cause}"))
}

thread_local! {
    static STEPPING_ASIDE: Cell<bool> = const { Cell::new(false) };
}

/// Moves this call to another thread until it next has to wait. That covers the work that tonic
/// does for it, such as decoding or encoding a large message.
pub async fn step_aside() {
    STEPPING_ASIDE.set(true);
    tokio::task::yield_now().await;
}

/// Runs the task of each call, and honours [`step_aside`].
#[derive(Clone, Copy)]
pub struct CallExecutor;

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for CallExecutor {
    fn execute(&self, call: F) {
        let mut call = Box::pin(call);
        tokio::spawn(async move {
            while let Some(waker) = poll_fn(|context| match call.as_mut().poll(context) {
                Poll::Ready(()) => Poll::Ready(None),
                Poll::Pending if STEPPING_ASIDE.take() => {
                    Poll::Ready(Some(context.waker().clone()))
                }
                Poll::Pending => Poll::Pending,
            })
            .await
            {
                let aside = tokio::task::spawn_blocking(move || {
                    while call.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
                        if !STEPPING_ASIDE.take() {
                            return Some(call);
                        }
                    }
                    None
                });
                let Ok(Some(waiting)) = aside.await else { return };
                call = waiting;
            }
        });
    }
}
