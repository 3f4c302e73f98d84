//! `dummy-snake score`: reads on one thread at a time, plays on all, and prints in order.

mod contents;
mod files;
mod json_line;
mod report;
mod sources;
mod spreadsheet;
mod stdin;

use std::io::{self, Write};
use std::path::PathBuf;

use super::remote::Remote;
use super::{Failure, input};
use crate::client::Connection;
use crate::env::Workers;
use crate::parallel;
use crate::script::{self, Lines, Notation, Scorer};
use report::{Format, Report};
use sources::Item;

/// Score turn scripts: print the second in which each game ends
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake score game.txt
  dummy-snake score submissions/ --format csv > scores.csv
  dummy-snake score --board board.txt script1.txt script2.txt --format json
  echo RRDDL | dummy-snake score --board board.txt --moves absolute

A game that cannot be read gets `error` in place of its score, and the exit status is 1.")]
pub struct Arguments {
    /// Files or folders, in the judge's format or JSON Lines; - is stdin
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
    /// How results are printed
    #[arg(long, default_value = "plain")]
    format: Format,
    /// How many threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<i64>,
    #[command(flatten)]
    remote: Remote,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let threads = Workers::new(arguments.threads)?.threads();
    let board = arguments.board.as_deref();
    let (notation, lines) = (arguments.moves, arguments.lines);
    let scorer = Scorer { board: board.map(input::read_board).transpose()?, notation, lines };
    let server = arguments.remote.target()?.as_ref().map(Connection::open).transpose()?;

    let work = |batch: Vec<Item>| -> Result<Report, Failure> {
        let (origins, entries): (Vec<_>, Vec<_>) =
            batch.into_iter().map(|item| item.read(&scorer)).unzip();
        let results = match &server {
            Some(server) => server.score(&scorer, entries)?,
            None => scorer.score_batch(entries),
        };
        Ok(Report::new(
            arguments.format,
            results.into_iter().map(|(index, result)| (&origins[index], result)),
        ))
    };
    let items = sources::items(&arguments.paths, board, &scorer);
    let batches = parallel::batches(items, script::BATCH_WEIGHT, Item::weight);

    let mut stdout = io::stdout().lock();
    let mut all_scored = true;
    let printed = stdout
        .write_all(arguments.format.header().as_bytes())
        .map_err(Failure::from)
        .and_then(|()| {
            let threads = if server.is_some() { Connection::threads_for(threads) } else { threads };
            parallel::map_in_order(threads, batches, work, |report| {
                let Some(report) = report.transpose()? else { return Ok(()) };
                all_scored &= report.complaints.is_empty();
                report.complaints.iter().for_each(super::failure::complain);
                Ok(stdout.write_all(&report.results)?)
            })
        });
    match printed {
        Ok(()) | Err(Failure::ClosedPipe) if !all_scored => Err(Failure::Reported),
        printed => printed,
    }
}
