//! Headless episodes with a built-in agent, on all cores.
//!
//! ```
//! use dummy_snake::agents::AgentKind;
//! use dummy_snake::env::{Error, Settings};
//! use dummy_snake::run::{Keep, Plan, Totals};
//!
//! let plan = Plan::new(&Settings::default(), 100, Some(0))?;
//! let mut totals = Totals::default();
//! plan.play(AgentKind::Greedy, 2, Keep::Totals, |part| part.totals, |part| {
//!     totals.add(&part.unwrap_or_default());
//!     Ok::<(), Error>(())
//! })?;
//! assert_eq!(totals.episodes(), 100);
//! # Ok::<(), Error>(())
//! ```

mod plan;
mod play;
mod round;
mod rows;
mod rows_file;
mod statistics;
mod summary;
mod totals;

pub use plan::{EPISODES_MAX, Plan};
pub use play::{Keep, Part, Record};
pub use round::Round;
pub use rows::RowFormat;
pub use rows_file::RowsFile;
pub use statistics::Fingerprint;
pub use statistics::Statistics;
pub(crate) use statistics::{ClusteredMean, fingerprint};
pub use summary::{Endings, Summary};
pub use totals::{Tally, Totals};
