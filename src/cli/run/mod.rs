//! `dummy-snake run`.

mod rows_file;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::remote::Remote;
use super::{Failure, input, output};
use crate::agents::AgentKind;
use crate::client::Connection;
use crate::env::{Error, Settings, Workers};
use crate::run::{Part, Plan, RowFormat, Summary, Totals};
use rows_file::RowsFile;

/// Play episodes with a built-in agent on all cores, and sum them up
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake run --agent greedy --episodes 100000
  dummy-snake run --agent expert --size 8 --respawn --episodes 10 --format json
  dummy-snake run --agent random --levels 100,50 --episodes 50 --out rows.csv

Ctrl-C leaves a valid file and the summary of what finished, with exit status 1.")]
pub struct Arguments {
    /// Who plays
    #[arg(long)]
    agent: AgentKind,
    /// How many episodes to play
    #[arg(long, value_name = "N", default_value_t = 1000)]
    episodes: i64,
    /// Episode i is the first episode of the seed SEED + i [default: a fresh one]
    #[arg(long)]
    seed: Option<u64>,
    /// How the summary is printed
    #[arg(long, default_value = "plain")]
    format: Format,
    /// Write a row for each episode, to a .csv or .jsonl file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The format of the rows [default: by the file's name]
    #[arg(long, value_name = "FORMAT", requires = "out")]
    out_format: Option<RowFormat>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    force: bool,
    /// How many threads to use [default: one a core]
    #[arg(long, value_name = "N", conflicts_with = "server")]
    threads: Option<i64>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Plain,
    Json,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let Arguments { agent, episodes, seed, out, out_format, force, .. } = arguments;
    let plan = Plan::new(&input::with_board_text(arguments.settings)?, episodes, seed)?;
    let threads = Workers::new(arguments.threads)?.threads();
    let mut file = out.map(|path| RowsFile::new(path, out_format, force)).transpose()?;
    let interrupted = hear_interrupts()?;
    let heard = interrupted.clone();
    let server = arguments
        .remote
        .target()?
        .map(|target| Connection::open_interruptible(&target, move || heard.load(Relaxed)));

    let progress = progress_bar(plan.count());
    let row_format = file.as_ref().map(RowsFile::format);
    let digest = |part: Part| {
        let rows = row_format.map(|format| format.text(&plan, part.first_episode, &part.records));
        (part.totals, rows.unwrap_or_default())
    };
    let mut totals = Totals::default();
    let mut sink = |digested: Option<(Totals, Vec<u8>)>| {
        // Even with no rows yet, so that Ctrl-C leaves a file and a bad path shows early.
        let (part, rows) = digested.unwrap_or_default();
        file.as_mut().map_or(Ok(()), |file| file.append(&rows))?;
        totals.add(&part);
        progress.set_position(totals.episodes());
        if interrupted.load(Relaxed) { Err(Failure::from(Error::Interrupted)) } else { Ok(()) }
    };
    let played = match server.transpose()? {
        Some(server) => {
            server.run(&plan, agent, row_format.is_some(), |part| sink(Some(digest(part))))
        }
        None => plan.play(agent, threads, row_format.is_some(), digest, sink),
    };
    progress.finish_and_clear();

    let finished = totals.episodes();
    if finished > 0 || interrupted.load(Relaxed) {
        let summary = Summary::new(&plan, &totals);
        match arguments.format {
            Format::Plain => write!(io::stdout(), "{summary}")?,
            Format::Json => output::print_json(&summary)?,
        }
    }
    played.map_err(|failure| match failure {
        Failure::Message(cause) => {
            Failure::Message(format!("{cause}; {finished} of {} episodes finished", plan.count()))
        }
        other => other,
    })
}

/// Ctrl-C and SIGTERM set the flag. A second one ends the process as usual.
fn hear_interrupts() -> io::Result<Arc<AtomicBool>> {
    let heard = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, heard.clone())?;
        signal_hook::flag::register(signal, heard.clone())?;
    }
    Ok(heard)
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar(episodes: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} episodes, {eta} left");
    ProgressBar::new(episodes).with_style(style.expect("the template is valid"))
}
