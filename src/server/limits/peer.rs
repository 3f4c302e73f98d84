use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::{Budget, Quota, Share};
use crate::server::lock;

/// What a connection's messages may hold outside the budget, so that a full server still steps and
/// closes pools.
const ALLOWANCE_BYTES: u64 = 1 << 20;

/// What the calls of one connection share.
pub struct Peer {
    pub(in crate::server) budget: Arc<Budget>,
    pub(super) allowance: Arc<Quota>,
    /// Counts the requests whose replies have not been written.
    pub(super) requests: Arc<Quota>,
    pub(in crate::server) health_watches: Arc<Quota>,
    is_active: AtomicBool,
    /// Counts the active connections of this one's thread.
    thread_load: Arc<Quota>,
    share_of_load: Mutex<Option<Share>>,
}

impl Peer {
    pub(in crate::server) fn new(budget: Arc<Budget>, thread_load: Arc<Quota>) -> Arc<Self> {
        Arc::new(Self {
            budget,
            allowance: Quota::new(ALLOWANCE_BYTES),
            requests: Quota::new(u64::MAX),
            health_watches: Quota::new(u64::MAX),
            is_active: false.into(),
            thread_load,
            share_of_load: None.into(),
        })
    }

    /// A call has got further. Health checks do not count, since they need no token.
    pub(in crate::server) fn note_activity(&self) {
        if !self.is_active.swap(true, Relaxed) {
            *lock(&self.share_of_load) = self.thread_load.take_one();
        }
    }

    /// Whether any call has got further since this was last asked.
    pub(in crate::server) fn take_activity(&self) -> bool {
        let was_active = self.is_active.swap(false, Relaxed);
        lock(&self.share_of_load).take_if(|_| !was_active);
        was_active
    }

    pub(in crate::server) fn only_watches(&self) -> bool {
        self.health_watches.used() > 0 && self.requests.used() == 0
    }
}
