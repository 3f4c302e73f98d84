//! The pools that watchers can see.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde::Serialize;

use super::{Activity, History, Progress, Samples};
use crate::env::changes::CELL_BYTES;
use crate::env::{Error, PoolSpec};
use crate::server::limits::{Budget, Need, SampleRoom};
use crate::server::lock;

/// An [`Activity`] itself, its name and its place in the directory.
const ENTRY_BYTES: u64 = 1024;
const NAME_MAX_CHARACTERS: usize = 100;
const POOL: Need = Need { thing: "pool", remedy: "close a pool" };

/// What a pool's protocol calls it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Pool,
    World,
    Session,
}

/// Where and how a pool is shown.
#[derive(Clone)]
pub struct Label {
    directory: Option<Arc<Directory>>,
    kind: Kind,
    name: String,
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

impl Label {
    /// Checks the name even if there is no directory, so that `--watch` refuses no other pools.
    pub fn new(directory: Option<Arc<Directory>>, kind: Kind, name: &str) -> Result<Self, Error> {
        if name.chars().nth(NAME_MAX_CHARACTERS).is_some() || name.contains(char::is_control) {
            return Err(Error::Invalid(format!(
                "name must be one line of at most {NAME_MAX_CHARACTERS} characters, without control characters"
            )));
        }
        Ok(Self { directory, kind, name: name.into() })
    }

    /// Puts a pool in the directory, if there is one.
    pub(super) fn list(
        &self,
        spec: &PoolSpec,
        pool_bytes: u64,
        budget: &Budget,
    ) -> Result<Option<Listing>, Error> {
        let Some(directory) = self.directory.clone() else { return Ok(None) };
        let config_bytes = ENTRY_BYTES + CELL_BYTES * u64::from(spec.config.apples.count());
        let bytes = config_bytes + History::MEMORY_BYTES + Samples::memory_bytes(spec.num_envs);
        let (_memory, now) = (budget.reserve(bytes, POOL)?, Instant::now());
        let samples = Samples::new(spec.num_envs, SampleRoom::new(budget), now);
        let progress = Progress { memory_bytes: pool_bytes, history: History::new(now), samples };
        let activity = Arc::new(Activity {
            number: directory.last_number.fetch_add(1, Relaxed) + 1,
            name: self.name.clone(),
            kind: self.kind,
            num_envs: spec.num_envs,
            autoreset: spec.autoreset,
            config: spec.config.clone(),
            progress: progress.into(),
            _memory,
        });
        lock(&directory.by_number).insert(activity.number, activity.clone());
        Ok(Some(Listing { directory, activity }))
    }
}

impl Directory {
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
