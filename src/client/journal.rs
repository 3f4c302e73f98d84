//! The requests that would bring a new pool of the same settings to where ours is.

use bytes::Bytes;

use crate::env::{CurriculumChange, Episode, PoolSpec, Reset, snapshot};
use crate::wire::proto::{self, play_request::Request};

/// Snapshots are at least this many steps apart, so that they cost little of the time.
const STEPS_BETWEEN_SNAPSHOTS: u64 = 1024;
/// What any change weighs at least, for its place in the list.
const CHANGE_MIN_BYTES: u64 = 32;

/// A request that changes a pool, without the pool's id and a sequence number.
pub enum Change {
    Reset(Reset),
    Step(Bytes),
    Restore { snapshots: Vec<Bytes>, indices: Vec<i64>, seed: Option<u64> },
    Curriculum(CurriculumChange),
}

impl Change {
    pub fn request(&self, pool_id: String, sequence: u64) -> Request {
        match self {
            Self::Reset(reset) => {
                Request::Reset(proto::ResetRequest::new(pool_id, sequence, reset))
            }
            Self::Step(actions) => Request::Step(proto::StepRequest {
                pool_id,
                sequence,
                actions: Vec::new(),
                packed_actions: actions.clone(),
            }),
            Self::Restore { snapshots, indices, seed } => Request::Restore(proto::RestoreRequest {
                pool_id,
                sequence,
                snapshots: snapshots.clone(),
                indices: indices.clone(),
                seed: *seed,
            }),
            Self::Curriculum(change) => {
                Request::SetCurriculum(proto::SetCurriculumRequest::new(pool_id, sequence, change))
            }
        }
    }
}

/// Its changes are for a new pool.
pub struct Journal {
    changes: Vec<Change>,
    step_bytes: u64,
    /// Of the changes since the last snapshot.
    bytes: u64,
    /// Before this, no snapshot is due.
    quiet_bytes: u64,
}

impl Journal {
    pub fn new(spec: &PoolSpec) -> Self {
        let step_bytes = CHANGE_MIN_BYTES.max(spec.num_envs as u64);
        let quiet_bytes = STEPS_BETWEEN_SNAPSHOTS * step_bytes;
        Self { changes: Vec::new(), step_bytes, bytes: 0, quiet_bytes }
    }

    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    pub fn record(&mut self, change: Change) {
        self.bytes += self.step_bytes;
        if !matches!(change, Change::Step(_)) {
            self.bytes += change.request(String::new(), 0).encoded_len() as u64;
        }
        self.changes.push(change);
    }

    /// Takes back all changes but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.changes.truncate(count);
    }

    /// Whether the changes take more room than a snapshot of these episodes would. Taking one then
    /// bounds the journal, and keeps snapshots to about a byte an env-step at any size of board.
    pub fn is_snapshot_due(&mut self, spec: &PoolSpec, episodes: &[Episode]) -> bool {
        if self.bytes < self.quiet_bytes {
            return false;
        }
        let snapshot_bytes = snapshot::bytes(spec, episodes.iter());
        self.quiet_bytes = snapshot_bytes.max(STEPS_BETWEEN_SNAPSHOTS * self.step_bytes);
        self.bytes >= snapshot_bytes
    }

    /// Whether a snapshot has been due for so long that the journal must not grow any further.
    pub fn is_overdue(&self) -> bool {
        self.bytes >= 8 * self.quiet_bytes
    }

    /// Forgets all but the last `count` changes, which are restores that together set every env.
    pub fn start_over(&mut self, count: usize) {
        // A pool takes a restore of some of its envs only after a reset.
        let forgotten = ..self.changes.len() - count;
        self.changes.splice(forgotten, [Change::Reset(Reset::default())]);
        self.bytes = 0;
    }
}
