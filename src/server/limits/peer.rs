use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Budget, Quota};
use crate::server::lock;

/// What a connection's messages may hold outside the budget, so that a full server still steps and
/// closes pools.
const ALLOWANCE_BYTES: u64 = 1 << 20;

/// What the calls of one connection share.
pub struct Peer {
    pub(in crate::server) budget: Arc<Budget>,
    pub(super) allowance: Arc<Quota>,
    /// Counts the requests whose replies have not been written.
    pub(in crate::server) requests: Arc<Quota>,
    pub(in crate::server) health_watches: Arc<Quota>,
    last_activity: Mutex<Option<Instant>>,
}

impl Peer {
    pub(in crate::server) fn new(budget: Arc<Budget>) -> Self {
        let [allowance, requests, health_watches] =
            [ALLOWANCE_BYTES, u64::MAX, u64::MAX].map(Quota::new);
        Self { budget, allowance, requests, health_watches, last_activity: None.into() }
    }

    /// A call has got further. Health checks do not count, since they need no token.
    pub(in crate::server) fn note_activity(&self) {
        *lock(&self.last_activity) = Some(Instant::now());
    }

    /// The time since then, which is endless if it has not happened yet.
    pub(in crate::server) fn idle_time(&self) -> Duration {
        lock(&self.last_activity).map_or(Duration::MAX, |then| then.elapsed())
    }
}
