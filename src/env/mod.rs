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

mod actions;
mod apples;
mod batch;
mod config;
mod episode;
mod error;
mod instance;
mod local;
mod observation;
mod pool;
mod random;
mod recorder;
mod rewards;
mod settings;
mod snapshot;
mod spec;
mod stepping;
mod transcript;
mod workers;

pub use actions::Actions;
pub use batch::{Batch, Finals, Rows};
pub use config::{Apples, Config, LEVELS_MAX, Levels, RADIUS_MAX};
pub use episode::{Episode, Info};
pub use error::Error;
pub(crate) use error::within;
pub use instance::{Env, Step};
pub use local::LocalPool;
pub use observation::{Dtype, Observation, Pixels};
pub use pool::{Pool, Reset, Start};
pub use random::{below, fresh_seed};
pub(crate) use recorder::{ArrayRecorder, FinalsRecorder, Recorder};
pub use rewards::Rewards;
pub use settings::{ApplesSetting, ObservationKind, RewardsSetting, Settings};
pub use snapshot::{Restore, snapshot_bytes};
pub(crate) use snapshot::{SavedEnv, comparing_bytes, empty_snapshot};
pub use spec::{Autoreset, ENVS_MAX, PoolSpec};
pub(crate) use stepping::{Driver, advance_envs, step_envs};
pub use transcript::Transcript;
pub use workers::Workers;
