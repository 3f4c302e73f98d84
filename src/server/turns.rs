//! Lets the streams of a busy thread take turns of many requests each.
//!
//! Serving a thousand streams one request at a time finds every pool and socket out of the cache.
//! A stream between turns waits only while the thread has other work, so no time is lost.

use std::sync::Arc;

use tokio::sync::Mutex;

const TURN_REQUESTS: usize = 32;
/// A step of this many envs takes as long again as a request does, and counts so.
const BYTES_A_REQUEST: usize = 1024;
/// Enough to create a pool and start it.
const FIRST_TURN_REQUESTS: usize = 4;
/// One stream starts a turn in this many rounds of the thread, so that only a few have one at a time.
const ROUNDS_A_START: u32 = 4;

thread_local! {
    /// First come, first served.
    static QUEUE: Arc<Mutex<()>> = Arc::default();
}

pub struct Turn {
    requests_left: usize,
    queue: Arc<Mutex<()>>,
}

impl Turn {
    pub fn first() -> Self {
        Self { requests_left: FIRST_TURN_REQUESTS, queue: QUEUE.with(Arc::clone) }
    }

    /// Returns at once, unless this stream's turn is over.
    pub async fn take(&mut self, request_bytes: usize) {
        if self.requests_left == 0 {
            let _first_in_line = self.queue.lock().await;
            for _ in 0..ROUNDS_A_START {
                // Resumes after every request that is ready has been served.
                tokio::task::yield_now().await;
            }
            self.requests_left = TURN_REQUESTS;
        }
        self.requests_left = self.requests_left.saturating_sub(1 + request_bytes / BYTES_A_REQUEST);
    }
}
