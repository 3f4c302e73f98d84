use serde::Deserialize;

use super::{ApplesSetting, Episode, Error, Finals, PoolSpec, Restore, Rows};

/// A batch of envs, in this process or on a server. A refused call changes nothing.
pub trait Pool: Send {
    fn spec(&self) -> &PoolSpec;

    /// Starts episodes, and fills the rows of all envs. The first reset must cover every env.
    fn reset(&mut self, reset: &Reset, rows: Rows) -> Result<(), Error>;

    /// Begins a step with one action an env. Only [`Self::recv`] may follow.
    fn send(&mut self, actions: &[u8]) -> Result<(), Error>;

    /// Finishes the step that [`Self::send`] began.
    fn recv(&mut self, rows: Rows) -> Result<Finals, Error>;

    fn step(&mut self, actions: &[u8], rows: Rows) -> Result<Finals, Error> {
        self.send(actions)?;
        self.recv(rows)
    }

    /// Fills the rows from the envs as they stand, with rewards of 0. Nothing moves.
    fn observe(&mut self, rows: Rows) -> Result<(), Error>;

    /// The whole state of these envs, or of all, as bytes.
    fn snapshot(&mut self, indices: Option<&[i64]>) -> Result<Vec<u8>, Error>;

    /// Sets envs to saved states. Before the first reset, it must cover every env.
    fn restore(&mut self, restore: Restore) -> Result<(), Error>;

    /// The current episode of one env.
    fn episode(&self, index: usize) -> Result<&Episode, Error>;
}

/// Which envs to reset, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Reset {
    /// Env i gets `seed + i`, modulo 2^64. Without a seed, an env continues its own stream.
    pub seed: Option<u64>,
    /// The envs, in rising order. Empty means all.
    pub starts: Vec<Start>,
}

/// The reset of one env.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Start {
    pub index: i64,
    /// Takes the place of [`Reset::seed`].
    pub seed: Option<u64>,
    /// For this episode only.
    pub level: Option<i64>,
    /// For this episode only.
    pub apples: Option<ApplesSetting>,
}

impl Reset {
    pub fn seeded(seed: u64) -> Self {
        Self { seed: Some(seed), starts: Vec::new() }
    }

    /// Whether some envs are left as they are.
    pub fn is_partial(&self, num_envs: usize) -> bool {
        (1..num_envs).contains(&self.starts.len())
    }

    /// The envs of a reset that a pool has accepted, each with its seed if it gets one.
    pub fn seeds(&self, num_envs: usize) -> impl Iterator<Item = (usize, Option<u64>)> {
        let all = (0..if self.starts.is_empty() { num_envs } else { 0 }).map(|index| (index, None));
        let chosen = all.chain(self.starts.iter().map(|start| (start.index as usize, start.seed)));
        chosen.map(|(index, own)| {
            (index, own.or(self.seed.map(|seed| seed.wrapping_add(index as u64))))
        })
    }
}

impl Error {
    pub(crate) fn not_started() -> Self {
        Self::NeedsReset("reset every env first".into())
    }

    pub(crate) fn step_in_flight() -> Self {
        Self::OutOfOrder("a step is in flight; call recv first".into())
    }

    pub(crate) fn no_step_in_flight() -> Self {
        Self::OutOfOrder("no step is in flight; call send first".into())
    }
}
