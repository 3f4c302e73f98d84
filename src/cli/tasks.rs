use std::io::{self, Write};

use super::{Failure, input};
use crate::env::{Error, Levels, Settings, Workers};
use crate::parallel;
use crate::tasks::{Kind, TaskSpec};

const LEVELS_DEFAULT: Levels = Levels { start: 0, count: 1000 };

/// Print tasks for a language model, as JSON Lines
#[derive(clap::Args)]
#[command(
    mut_arg("levels", |arg| arg.help("The levels, one task each [default: 0,1000]")),
    mut_arg("size", |arg| arg.help("The board's side, from 2 to 64 [default: 12]")),
    mut_arg("actions", |arg| arg.hide(true)),
    mut_arg("observation", |arg| arg.hide(true)),
    mut_arg("radius", |arg| arg.hide(true)),
    after_help = "Examples:
  dummy-snake tasks plan --size 6 --apples 4 --levels 0,1000 > tasks.jsonl
  dummy-snake tasks predict --size 8 --levels 0,100
  dummy-snake tasks play --size 6 --respawn --max-turns 40 --levels 0,10

Give each task's `prompt` to a model, add its `reply` to the row, and run `dummy-snake grade`.
--respawn, --rewards and the limits on steps and turns are only for play."
)]
pub struct Arguments {
    kind: Kind,
    /// How many replies a model may give in play [default: 4·N²]
    #[arg(long, value_name = "N")]
    max_turns: Option<i64>,
    /// How many threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<i64>,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(Arguments { kind, max_turns, threads, settings }: Arguments) -> Result<(), Failure> {
    let spec = TaskSpec::new(kind, &input::with_board_text(settings)?, max_turns)?;
    let Levels { start, count } = spec.config.levels.unwrap_or(LEVELS_DEFAULT);
    let lines = |levels: Vec<u64>| {
        let mut lines = Vec::new();
        for level in levels {
            serde_json::to_writer(&mut lines, &spec.task(level, || false)?)
                .expect("it is plain data");
            lines.push(b'\n');
        }
        Ok::<_, Error>(lines)
    };
    let (threads, mut out) = (Workers::new(threads)?.threads(), io::stdout().lock());
    parallel::map_in_order(threads, TaskSpec::batches(start..start + count), lines, |lines| {
        Ok(out.write_all(&lines.transpose()?.unwrap_or_default())?)
    })
}
