//! The pools that watchers can see.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::Serialize;

use super::{Activity, History, Progress, Samples};
use crate::env::changes::CELL_BYTES;
use crate::env::{Error, PoolSpec};
use crate::server::limits::{Budget, Need};
use crate::server::lock;

/// An [`Activity`] itself, its name and its place in the directory.
const ENTRY_BYTES: u64 = 1024;
const POOL: Need = Need { thing: "pool", remedy: "close a pool" };

/// What a pool's protocol calls it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Pool,
    World,
    Session,
}

#[derive(Default)]
pub struct Directory {
    by_number: Mutex<BTreeMap<u64, Arc<Activity>>>,
    last_number: AtomicU64,
}

/// A pool's place in the directory. Dropping it takes the pool out.
pub(super) struct Listing {
    directory: Arc<Directory>,
    pub activity: Arc<Activity>,
}

impl Directory {
    pub(super) fn list(
        self: &Arc<Self>,
        name: &str,
        kind: Kind,
        spec: &PoolSpec,
        pool_bytes: u64,
        budget: &Budget,
    ) -> Result<Listing, Error> {
        let config_bytes = ENTRY_BYTES + CELL_BYTES * u64::from(spec.config.apples.count());
        let bytes = config_bytes + History::MEMORY_BYTES + Samples::memory_bytes(spec.num_envs);
        let (_memory, now) = (budget.reserve(bytes, POOL)?, Instant::now());
        let samples = Samples::new(spec.num_envs, budget.sample_room(), now);
        let progress = Progress { memory_bytes: pool_bytes, history: History::new(now), samples };
        let activity = Arc::new(Activity {
            number: self.last_number.fetch_add(1, Relaxed) + 1,
            name: name.into(),
            kind,
            num_envs: spec.num_envs,
            autoreset: spec.autoreset,
            config: spec.config.clone(),
            progress: progress.into(),
            _memory,
        });
        lock(&self.by_number).insert(activity.number, activity.clone());
        Ok(Listing { directory: self.clone(), activity })
    }

    pub fn count(&self) -> usize {
        lock(&self.by_number).len()
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Arc<Activity>> {
        lock(&self.by_number).values().cloned().collect()
    }

    pub fn numbered(&self, number: u64) -> Option<Arc<Activity>> {
        lock(&self.by_number).get(&number).cloned()
    }

    pub fn newest_named(&self, name: &str) -> Option<Arc<Activity>> {
        lock(&self.by_number).values().rfind(|activity| activity.name == name).cloned()
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        lock(&self.directory.by_number).remove(&self.activity.number);
    }
}
