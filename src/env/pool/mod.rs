//! Pools: batches of envs that step together.

mod batch;
pub(crate) mod changes;
pub(crate) mod curriculum;
mod local;
pub(crate) mod phase;
pub(crate) mod recorder;
pub(crate) mod reset;
pub(crate) mod snapshot;
mod spec;
pub(crate) mod stepping;
mod workers;

use super::{Episode, Error};
pub use batch::{Batch, Finals, Rows};
pub use changes::Changes;
pub use curriculum::{Curriculum, CurriculumChange};
pub use local::LocalPool;
pub use reset::{Reset, Start};
pub use snapshot::Restore;
pub use spec::{Autoreset, ENVS_MAX, PoolSpec};
pub use workers::Workers;

/// A batch of envs, in this process or on a server. A refused call changes nothing.
///
/// # Errors
/// Any call gives [`Error::Invalid`] for a bad argument, [`Error::NeedsReset`] before the first
/// reset, [`Error::OutOfOrder`] while a step is in flight, and [`Error::TooLarge`] if its result
/// does not fit in memory. A pool on a server can also give any of the other errors.
///
/// # Panics
/// If the [`Rows`] are not those of a [`Batch`] made for this pool's spec.
#[expect(clippy::missing_errors_doc, reason = "they are the same for every method")]
pub trait Pool: Send {
    fn spec(&self) -> &PoolSpec;

    /// Starts episodes, and fills the rows of all envs. The first reset must cover every env.
    /// Such a reset is allowed at any time: it finishes a step in flight and drops its result.
    fn reset(&mut self, reset: &Reset, rows: Rows) -> Result<(), Error>;

    /// Begins a step with one action an env. [`Self::recv`] finishes it.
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

    /// Sets envs to saved states. A restore of every env is allowed whenever a reset of all is.
    fn restore(&mut self, restore: Restore) -> Result<(), Error>;

    /// Changes the levels or the apples of all later episodes. Running episodes go on as they are.
    /// It is allowed before the first reset too, and snapshots keep it.
    fn set_curriculum(&mut self, change: &CurriculumChange) -> Result<(), Error>;

    /// The current episode of one env.
    fn episode(&self, index: usize) -> Result<&Episode, Error>;
}
