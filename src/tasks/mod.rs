//! Tasks for language models: their prompts, and the grades of their replies.
//!
//! ```
//! use dummy_snake::env::Settings;
//! use dummy_snake::tasks::{Kind, Question, TaskSpec, Verdict};
//!
//! let settings = Settings { board: Some("4  1  2 3".into()), ..Settings::default() };
//! let task = TaskSpec::new(Kind::Plan, &settings, None)?.task(0, || false)?;
//! let grade = Question::read(&task.fields())?.grade(&["<answer>RRD</answer>"], || false)?;
//! assert_eq!((grade.verdict, grade.reward), (Verdict::Correct, 1.0));
//! # Ok::<(), dummy_snake::env::Error>(())
//! ```

mod answer;
mod attempt;
mod chat;
mod grade;
mod predict;
mod prompt;
mod question;
pub mod rows;
mod spec;
mod summary;

pub use answer::{Answer, REPLY_MAX_BYTES};
pub use attempt::{Attempt, TaskEnv, shortest_steps, unproved};
pub use chat::replies_in;
pub use grade::{Grade, Verdict};
pub use question::{Fields, Question};
pub use spec::{Kind, Task, TaskSpec};
pub use summary::{Summary, Totals};
