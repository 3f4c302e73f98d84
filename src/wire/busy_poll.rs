//! Waking a sleeping core can cost more than a step, so both ends of a hot loop stay awake briefly.

use std::pin::pin;
use std::time::{Duration, Instant};

use crate::platform::cores;

const AWAKE_MAX: Duration = Duration::from_micros(400);
/// By now our own message has gone out, and other threads may have the core.
const SELFISH_MAX: Duration = Duration::from_micros(30);
const BACKOFF_MAX_WAITS: u32 = 1023;

/// Polls for a peer's message while that pays. Against a slow peer or on a busy machine it backs
/// off, and nearly every wait is a plain sleep.
#[derive(Debug, Default)]
pub struct BusyPoll {
    backoff_waits: u32,
    sleeps_left: u32,
    /// Whether the last message came soon, if not soon enough for polling.
    peer_is_prompt: bool,
}

impl BusyPoll {
    pub async fn wait<T>(&mut self, message: impl Future<Output = T>) -> T {
        let began = Instant::now();
        let message = if self.peer_is_prompt && self.sleeps_left == 0 && cores() > 1 {
            self.poll(message, began).await
        } else {
            self.sleeps_left = self.sleeps_left.saturating_sub(1);
            message.await
        };
        self.peer_is_prompt = began.elapsed() < 2 * AWAKE_MAX;
        message
    }

    async fn poll<T>(&mut self, message: impl Future<Output = T>, began: Instant) -> T {
        let mut message = pin!(message);
        while began.elapsed() < AWAKE_MAX {
            tokio::select! {
                biased;
                message = &mut message => {
                    self.learn(began.elapsed() < AWAKE_MAX);
                    return message;
                }
                // The runtime looks at its sockets before it resumes a task that has yielded.
                () = tokio::task::yield_now() => {}
            }
            if began.elapsed() > SELFISH_MAX {
                std::thread::yield_now();
            }
        }
        self.learn(false);
        message.await
    }

    fn learn(&mut self, paid: bool) {
        if paid {
            self.backoff_waits -= self.backoff_waits.div_ceil(16);
        } else {
            self.backoff_waits = (2 * self.backoff_waits + 1).min(BACKOFF_MAX_WAITS);
            self.sleeps_left = self.backoff_waits;
        }
    }
}
