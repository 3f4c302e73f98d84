//! `dummy-snake score`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::files::files;
use super::remote::Remote;
use super::{Failure, failure, input, output};
use crate::agents::solver;
use crate::env::Workers;
use crate::scoring::input::{Item, batches, items};
use crate::scoring::output::{self as outcomes, Columns, Summary, Totals};
use crate::scoring::{Job, Optima, Outcome, Scorer};
use crate::script::{Lines, Notation};

/// Score turn scripts: print the second in which each game ends
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake score game.txt
  dummy-snake score submissions/ --format csv > scores.csv
  dummy-snake score --board board.txt script1.txt script2.txt --format json
  echo RRDDL | dummy-snake score --board board.txt --moves absolute
  dummy-snake score answers.csv --moves absolute --regret --summary

A game that cannot be read gets `error` in place of its score, and the exit status is 1.")]
pub struct Arguments {
    /// Files or folders, in the judge's format or as rows of CSV, TSV or JSON; - is stdin
    #[arg(value_name = "PATH", default_value = input::STDIN)]
    paths: Vec<PathBuf>,
    /// A judge's file whose board every input is a script for
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
    /// How scripts are written
    #[arg(long, value_name = "NOTATION", default_value = "turns")]
    moves: Notation,
    /// What the lines of a file of scripts are [default: one script, unless that is ambiguous]
    #[arg(long, requires = "board")]
    lines: Option<Lines>,
    /// Solve each board, and add the fewest steps and the steps wasted
    #[arg(long)]
    regret: bool,
    /// With --regret, when to settle for the best script so far on one board
    #[arg(long, value_name = "SECS", requires = "regret", allow_negative_numbers = true)]
    #[arg(default_value_t = solver::TIME_LIMIT_DEFAULT_SECS)]
    time_limit: f64,
    /// Print counts and means in place of the results
    #[arg(long)]
    summary: bool,
    /// How results are printed
    #[arg(long, default_value = "plain")]
    format: Format,
    /// How many threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<i64>,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One score a line
    Plain,
    /// One object a line, with how the game ended and where it came from
    Json,
    /// The same as a table
    Csv,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let Arguments { paths, moves: notation, lines, regret, summary, format, .. } = arguments;
    let (board, threads) = (arguments.board.as_deref(), Workers::new(arguments.threads)?.threads());
    let scorer = &Scorer { board: board.map(input::read_board).transpose()?, notation, lines };
    let optima = regret.then_some(Optima::new(solver::time_limit(arguments.time_limit)?));
    let (judge, threads) = arguments.remote.judge(threads)?;
    let job = Job { scorer, judge: &*judge, optima, threads };
    let read = |(path, found): (PathBuf, io::Result<()>)| {
        items(path.clone(), found.and_then(|()| input::open(&path)), scorer)
    };
    let mut batches =
        batches(paths.iter().flat_map(|path| files(path, board)).flat_map(read)).peekable();

    let printed_as = match format {
        Format::Json => outcomes::Format::Json,
        Format::Csv if !summary => {
            let mut columns = columns_of_files(&paths, board, scorer, regret)?;
            columns.add(batches.peek().map_or(&[], Vec::as_slice), scorer)?;
            columns.write_header(io::stdout())?;
            outcomes::Format::Csv(columns)
        }
        _ => outcomes::Format::Plain,
    };
    let digest = |batch: Vec<Outcome>| {
        let complaints = printed_as.complaints(&batch);
        match summary {
            true => (Vec::new(), complaints, batch.into_iter().map(|(_, result)| result).collect()),
            false => (printed_as.text(&batch), complaints, Vec::new()),
        }
    };
    let (mut stdout, mut totals, mut all_scored) = (io::stdout().lock(), Totals::default(), true);
    let mut printed = job.run(batches, digest, |digested| {
        let (text, complaints, results) = digested.unwrap_or_default();
        results.iter().for_each(|result| totals.count(result));
        all_scored &= complaints.is_empty();
        complaints.iter().for_each(failure::complain);
        Ok::<_, Failure>(stdout.write_all(&text)?)
    });
    if summary {
        printed = printed.and_then(|()| Ok(print_summary(&totals.summary(regret), format)?));
    }
    match printed {
        Ok(()) | Err(Failure::ClosedPipe) if !all_scored => Err(Failure::Reported),
        printed => printed,
    }
}

/// Reads ahead in each file of rows that can be read twice, since any row may have a new field.
fn columns_of_files(
    paths: &[PathBuf],
    board: Option<&Path>,
    scorer: &Scorer,
    with_regret: bool,
) -> Result<Columns, Failure> {
    let mut columns = Columns::new(with_regret);
    for (path, _) in paths.iter().flat_map(|path| files(path, board)) {
        // On some systems, a name under /dev shares its position with a stream that is open.
        if !input::is_stdin(&path) && !path.starts_with("/dev") && path.is_file() {
            let all = items(path.clone(), input::open(&path), scorer);
            let rows = all.take_while(|item| item.as_ref().is_none_or(Item::is_among_rows));
            batches(rows).try_for_each(|batch| columns.add(&batch, scorer))?;
        }
    }
    Ok(columns)
}

fn print_summary(summary: &Summary, format: Format) -> io::Result<()> {
    match format {
        Format::Plain => write!(io::stdout(), "{summary}"),
        Format::Json => output::print_json(summary),
        Format::Csv => summary.write_csv(io::stdout()),
    }
}
