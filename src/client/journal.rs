//! The requests that would bring any pool of the same settings to where ours is.

use bytes::Bytes;

use crate::env::{Episode, PoolSpec, Reset, snapshot_bytes};
use crate::wire::proto::{self, play_request::Request};

/// Snapshots are at least this many steps apart, so that they cost little of the time.
const STEPS_BETWEEN_SNAPSHOTS: u64 = 1024;
/// What any change weighs at least, for its place in the list.
const CHANGE_MIN_BYTES: u64 = 32;
/// A snapshot is taken in parts so small that even a full server grants them.
const PART_BYTES: u64 = 120 << 10;

/// A request that changes a pool, without the pool's id and a sequence number.
pub enum Change {
    Reset(Reset),
    Step(Bytes),
    Restore { snapshots: Vec<Bytes>, indices: Vec<i64>, seed: Option<u64> },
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
        }
    }
}

/// Its first change sets every env, without regard to what the env was before.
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
        let own_bytes = match &change {
            Change::Step(_) => 0,
            // It is as good as a snapshot.
            Change::Restore { indices, .. } if indices.is_empty() => {
                self.changes.clear();
                self.bytes = 0;
                0
            }
            other => other.request(String::new(), 0).encoded_len() as u64,
        };
        self.bytes += self.step_bytes + own_bytes;
        self.changes.push(change);
    }

    /// The envs of each part of a snapshot, once the changes take more room than it would. That
    /// bounds the journal, and keeps snapshots to about a byte an env-step at any size of board.
    pub fn due_snapshot(&mut self, spec: &PoolSpec, episodes: &[Episode]) -> Option<Vec<Vec<i64>>> {
        if self.bytes < self.quiet_bytes {
            return None;
        }
        let settings_bytes = spec.settings_json.len() as u64;
        let (mut parts, mut room, mut total) = (Vec::<Vec<i64>>::new(), 0, 0);
        for (index, episode) in (0..).zip(episodes) {
            let bytes = snapshot_bytes(&episode.board);
            if bytes > room {
                parts.push(Vec::new());
                (room, total) = (PART_BYTES.max(settings_bytes), total + settings_bytes);
            }
            parts.last_mut()?.push(index);
            (room, total) = (room.saturating_sub(bytes), total + bytes);
        }
        self.quiet_bytes = total.max(STEPS_BETWEEN_SNAPSHOTS * self.step_bytes);
        (self.bytes >= total).then_some(parts)
    }

    /// Whether a snapshot has been due for so long that the journal must not grow any further.
    pub fn is_overdue(&self) -> bool {
        self.bytes >= 8 * self.quiet_bytes
    }

    /// Replaces all changes by the parts of a snapshot.
    pub fn start_over(&mut self, parts: impl IntoIterator<Item = (Vec<i64>, Bytes)>) {
        self.changes.clear();
        // A pool takes a restore of some of its envs only after a reset.
        self.changes.push(Change::Reset(Reset::default()));
        self.changes.extend(parts.into_iter().map(|(indices, snapshot)| Change::Restore {
            snapshots: vec![snapshot],
            indices,
            seed: None,
        }));
        self.bytes = 0;
    }
}
