//! One call or stream, and the memory that its messages hold.
//!
//! The transport keeps a call's buffers at their largest until it ends, so its shares only grow.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::budget::{Budget, Need};
use super::lock;
use super::quota::Share;
use crate::env::Error;

/// What a call may hold each way outside the budget. With it, a full server still steps and closes.
const FREE_BYTES: u64 = 256 << 10;
/// Moving this much takes long enough to hold up other connections.
pub const HEAVY_BYTES: u64 = 4 << 20;

pub const REPLY: Need = Need { thing: "reply", remedy: "ask for less, or read earlier replies" };

/// Whether any call of a connection has got further.
#[derive(Clone, Default)]
pub struct Activity(Arc<AtomicBool>);

impl Activity {
    pub fn note(&self) {
        self.0.store(true, Relaxed);
    }

    /// Since this was last asked.
    pub fn has_happened(&self) -> bool {
        self.0.swap(false, Relaxed)
    }
}

pub struct Call {
    pub budget: Arc<Budget>,
    pub activity: Activity,
    request: Mutex<Share>,
    /// A pool may share it, since a pool sets aside the memory of its usual reply.
    reply: Mutex<Arc<Share>>,
}

impl Call {
    pub fn new(budget: Arc<Budget>, activity: Activity) -> Arc<Self> {
        let (request, reply) = (budget.no_memory().into(), Arc::new(budget.no_memory()).into());
        Arc::new(Self { budget, activity, request, reply })
    }

    pub fn of<T>(request: &tonic::Request<T>) -> Arc<Self> {
        request.extensions().get().cloned().expect("Services::answer gives each request its call")
    }

    pub fn cover_request(&self, bytes: u64) -> Result<(), Error> {
        if bytes <= FREE_BYTES {
            return Ok(());
        }
        self.budget.raise_for_request(&mut lock(&self.request), bytes)
    }

    /// Takes the memory from a pool's `allowance` if no other call has that, or from the budget.
    pub fn cover_reply(
        &self,
        bytes: u64,
        allowance: Option<&Arc<Share>>,
        need: Need,
    ) -> Result<(), Error> {
        let mut held = lock(&self.reply);
        if bytes <= FREE_BYTES.max(held.amount()) {
            return Ok(());
        }
        if let Some(allowance) = allowance.and_then(|allowance| spare(allowance, bytes)) {
            *held = allowance;
        } else if let Some(own) = Arc::get_mut(&mut held) {
            self.budget.raise(own, bytes, need)?;
        } else {
            *held = Arc::new(self.budget.reserve(bytes, need)?);
        }
        Ok(())
    }

    /// What this stream still holds from a pool that it closed, if that suits a new one.
    pub fn spare_allowance(&self, bytes: u64) -> Option<Arc<Share>> {
        spare(&lock(&self.reply), bytes)
    }

    pub fn has_heavy_replies(&self) -> bool {
        lock(&self.reply).amount() >= HEAVY_BYTES
    }

    /// Keeps this call's memory until the data has been written, which may be after its end.
    pub fn sending(self: &Arc<Self>, data: Bytes) -> Bytes {
        self.activity.note();
        if data.len() as u64 <= FREE_BYTES / 2 {
            return data;
        }
        Bytes::from_owner(Unsent { data, _call: self.clone() })
    }
}

fn spare(share: &Arc<Share>, bytes: u64) -> Option<Arc<Share>> {
    (Arc::strong_count(share) == 1 && share.amount() >= bytes).then(|| share.clone())
}

struct Unsent {
    data: Bytes,
    _call: Arc<Call>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}
