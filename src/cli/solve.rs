use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::remote::Remote;
use super::{Failure, input, output};
use crate::agents::solver::{self, Solution};
use crate::env::Workers;
use crate::script::{self, Game, Notation, Script};

/// Find the shortest script that clears each board
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  dummy-snake solve board.txt > game.txt
  dummy-snake board --level 7 | dummy-snake solve | dummy-snake score
  dummy-snake solve board.txt --time-limit 60 --format json
  dummy-snake board --levels 0,200 | dummy-snake solve --format json

A line on stderr gives the steps, and says whether they are proved to be the fewest."
)]
pub struct Arguments {
    /// A judge's file of one board or many, whose turns are optional and unused; - is stdin
    #[arg(default_value = input::STDIN)]
    file: PathBuf,
    /// When to settle for the best script so far on one board; inf for never
    #[arg(long, value_name = "SECS", default_value_t = solver::TIME_LIMIT_DEFAULT_SECS)]
    time_limit: f64,
    /// How scripts are written
    #[arg(long, value_name = "NOTATION", default_value = "turns")]
    moves: Notation,
    /// How results are printed
    #[arg(long, default_value = "plain")]
    format: Format,
    /// How many boards to solve at once [default: one a core]
    #[arg(long, value_name = "N", conflicts_with = "server")]
    threads: Option<i64>,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The judge's file, with the turns
    Plain,
    /// A row for each board, also with steps, shortest, lower_bound and that file as text
    Json,
}

#[derive(Serialize)]
struct Report {
    steps: u32,
    shortest: bool,
    lower_bound: u32,
    board: String,
    script: String,
    moves: Notation,
    text: String,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let Arguments { file, moves, format, .. } = arguments;
    let time_limit = solver::time_limit(arguments.time_limit)?;
    let boards = input::parse(&file, script::parse_boards)?;
    let (judge, _) = arguments.remote.judge(Workers::new(arguments.threads)?.threads())?;
    let (count, mut proved, mut last) = (boards.len(), 0, String::new());
    for batch in solver::batches(boards.into_iter(), |board| board) {
        for (solution, layout) in judge.solve(&batch, time_limit)?.into_iter().zip(batch) {
            let (game, shortest) = (solution.game(layout), solution.is_shortest());
            let (steps, lower_bound, text) =
                (solution.steps(), solution.lower_bound(), game.text(moves));
            match format {
                Format::Plain => io::stdout().write_all(text.as_bytes())?,
                Format::Json => {
                    let script = game.script.text(moves);
                    let board = Game { script: Script::default(), ..game }.to_string();
                    output::print_json(&Report {
                        steps,
                        shortest,
                        lower_bound,
                        board,
                        script,
                        moves,
                        text,
                    })?;
                }
            }
            (proved, last) = (proved + usize::from(shortest), verdict(&solution));
        }
    }
    let verdict =
        if count == 1 { last } else { format!("{count} boards, {proved} proved shortest") };
    writeln!(io::stderr(), "{verdict}").ok();
    Ok(())
}

fn verdict(solution: &Solution) -> String {
    let (steps, bound) = (solution.steps(), solution.lower_bound());
    let unit = if steps == 1 { "step" } else { "steps" };
    if solution.is_shortest() {
        format!("{steps} {unit}, proved shortest")
    } else {
        format!("{steps} {unit}, the best found; the shortest has at least {bound}")
    }
}
