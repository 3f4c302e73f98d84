//! Scores of games and of rows: where they start, how they are read, and how far they are from
//! the optimum. Every interface goes through here.
//!
//! ```
//! use dummy_snake::script::Notation;
//! use dummy_snake::scoring::{Entry, Scorer};
//!
//! let scorer = Scorer { notation: Notation::Absolute, ..Scorer::default() };
//! let verdicts = scorer.score_batch([Entry::Text(b"4  1  1 3  3 R2 down".into())]);
//! assert_eq!(verdicts[0].1.as_ref().map(|score| score.seconds), Ok(6));
//! ```

mod entry;
pub mod input;
mod job;
mod judge;
mod level;
pub mod output;
mod regret;

pub use entry::{BATCH_WEIGHT, Entry, EntryError, Playable, Scorer, Start, Verdict};
pub use job::{Job, Outcome};
pub use judge::{Judge, LocalJudge};
#[cfg(feature = "server")]
pub(crate) use level::row_of;
pub use level::{Level, episode_row};
pub use regret::{Optima, Regret, Scored};
