//! Episodes, and pools that step many of them at once.
//!
//! ```
//! use dummy_snake::env::{Autoreset, Batch, LocalPool, Pool, PoolSpec, Reset, Settings};
//!
//! let settings = Settings { size: Some(6), ..Settings::default() };
//! let spec = PoolSpec::new(&settings, 2, Autoreset::NextStep)?;
//! let mut batch = Batch::new(&spec);
//! let mut pool = LocalPool::new(spec, None)?;
//! pool.reset(&Reset::seeded(0), batch.rows())?;
//! pool.step(&[0, 1], batch.rows())?;
//! assert_eq!(batch.terminated, [false, true]); // The second snake turned left into the wall.
//! # Ok::<(), dummy_snake::env::Error>(())
//! ```

mod episode;
mod error;
mod observation;
mod pool;
mod random;
mod settings;
pub mod stateless;

pub use episode::{Env, Episode, Info, InfoColumn, InfoColumns, Step, Transcript};
pub(crate) use error::within;
pub use error::{Error, check_memory};
pub use observation::{Dtype, Observation, ObservationKind, Pixels};
pub(crate) use pool::snapshot;
pub use pool::{
    Autoreset, Batch, Changes, Curriculum, CurriculumChange, ENVS_MAX, Finals, LocalPool, Pool,
    PoolSpec, Reset, Restore, Rows, Start, Workers,
};
#[cfg(feature = "wire")]
pub(crate) use pool::{changes, recorder, reset};
#[cfg(feature = "client")]
pub(crate) use pool::{phase, stepping};
pub use random::{below, fresh_seed};
#[cfg(feature = "cli")]
pub(crate) use settings::parse_pair;
pub use settings::{
    Actions, Apples, ApplesSetting, Config, LEVELS_MAX, Levels, RADIUS_MAX, Rewards,
    RewardsSetting, Settings,
};
