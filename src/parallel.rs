//! Long jobs on all cores, with results in order and in flat memory.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::platform::priority::at_this_priority;

/// How far each thread may run ahead of a slow item or a slow sink.
const PENDING_ITEMS_A_THREAD: usize = 8;
const HEARTBEAT: Duration = Duration::from_millis(50);

/// Gives `sink` the result of `work` on each item, in order, until it fails.
///
/// The threads take turns at `items`, so what that does (reading, say) overlaps with `work`.
/// They end with the call, which keeps it safe around `fork`. `sink` runs on the caller's thread,
/// and gets `None` now and then while it waits, so that it can give up.
///
/// # Errors
/// The first error of `sink`, after which no more items are started.
pub fn map_in_order<T, U: Send, E>(
    threads: usize,
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> U + Sync,
    mut sink: impl FnMut(Option<U>) -> Result<(), E>,
) -> Result<(), E> {
    let (order, ordered) = mpsc::sync_channel(threads * PENDING_ITEMS_A_THREAD);
    let items = Mutex::new(items.fuse());
    let take = |order: &mpsc::SyncSender<_>| {
        let mut items = items.lock().ok()?;
        let item = items.next()?;
        let (result, awaited) = mpsc::sync_channel(1);
        order.send(awaited).ok()?;
        Some((item, result))
    };
    thread::scope(|scope| {
        for order in vec![order; threads] {
            let (take, work) = (&take, &work);
            scope.spawn(at_this_priority(move || {
                while take(&order).is_some_and(|(item, result)| result.send(work(item)).is_ok()) {}
            }));
        }
        for awaited in ordered {
            loop {
                match awaited.recv_timeout(HEARTBEAT) {
                    Ok(result) => break sink(Some(result))?,
                    Err(RecvTimeoutError::Timeout) => sink(None)?,
                    // The thread has panicked, and the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
            }
        }
        Ok(())
    })
}

/// Groups items into lists whose weights reach `weight_max`. A `None` ends its list early.
pub fn batches<T>(
    mut items: impl Iterator<Item = Option<T>>,
    weight_max: usize,
    weight: impl Fn(&T) -> usize,
) -> impl Iterator<Item = Vec<T>> {
    std::iter::from_fn(move || {
        let first = items.find_map(|item| item)?;
        let (mut total, mut batch) = (weight(&first), vec![first]);
        while total < weight_max
            && let Some(Some(item)) = items.next()
        {
            total += weight(&item);
            batch.push(item);
        }
        Some(batch)
    })
}
