use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::{Failure, input, output};
use crate::agents::solver::{self, Solution};

/// Find the shortest script that clears a board
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  dummy-snake solve board.txt > game.txt
  dummy-snake board --level 7 | dummy-snake solve | dummy-snake score
  dummy-snake solve board.txt --time-limit 60 --format json

A line on stderr gives the steps, and says whether they are proved to be the fewest."
)]
pub struct Arguments {
    /// A judge's file, whose turns are optional and unused; - is stdin
    #[arg(default_value = input::STDIN)]
    file: PathBuf,
    /// When to settle for the best script so far; inf for never
    #[arg(long, value_name = "SECS", default_value_t = solver::TIME_LIMIT_DEFAULT_SECS)]
    time_limit: f64,
    /// How the result is printed
    #[arg(long, default_value = "plain")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The judge's file, with the turns
    Plain,
    /// One object with steps, shortest, lower_bound and that file as text
    Json,
}

#[derive(Serialize)]
struct Report {
    steps: u32,
    shortest: bool,
    lower_bound: u32,
    text: String,
}

pub fn run(Arguments { file, time_limit, format }: Arguments) -> Result<(), Failure> {
    let time_limit = solver::time_limit(time_limit)?;
    let layout = input::read_board(&file)?;
    let solution = solver::solve(&layout, time_limit, || false)?;
    let text = solution.game(layout).to_string();
    match format {
        Format::Plain => io::stdout().write_all(text.as_bytes())?,
        Format::Json => {
            let (steps, lower_bound) = (solution.steps(), solution.lower_bound());
            let report = Report { steps, shortest: solution.is_shortest(), lower_bound, text };
            output::print_json(&report)?;
        }
    }
    writeln!(io::stderr(), "{}", verdict(&solution)).ok();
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
