//! What pools are doing, for metrics and for watchers.
//!
//! A pool writes into its [`Activity`], which has a lock of its own. Watchers hold that only to
//! copy, and never take the pool's lock or renew its lease.

mod directory;
mod history;
mod monitor;
mod samples;
mod tally;

use std::sync::{Mutex, MutexGuard};

use crate::env::{Autoreset, Config};
use crate::server::limits::Share;
use crate::server::lock;
pub use directory::{Directory, Kind, Label};
pub use history::History;
pub use monitor::{Monitor, STEP_BUCKETS_SECS, measure_steps};
pub use samples::{End, MOVES_MAX, Rank, Sample, Samples};
pub use tally::{Tally, ending_label};

/// One pool, as watchers know it.
pub struct Activity {
    /// Counts up from 1. Unlike the pool's id, it gives no right to use the pool.
    pub number: u64,
    pub name: String,
    pub kind: Kind,
    pub num_envs: usize,
    pub autoreset: Autoreset,
    pub config: Config,
    progress: Mutex<Progress>,
    _memory: Share,
}

/// The part that changes.
pub struct Progress {
    pub memory_bytes: u64,
    pub history: History,
    pub samples: Samples,
}

impl Activity {
    /// The pool's next step waits while this is held.
    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }
}
