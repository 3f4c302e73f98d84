//! `dummy-snake run`.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::remote::Remote;
use super::{Failure, input, output};
use crate::agents::AgentKind;
use crate::client::Connection;
use crate::env::{Error, Settings, Workers};
use crate::platform::signals::Interrupts;
use crate::run::{Keep, Part, Plan, RowFormat, RowsFile, Summary, Totals};

/// Play episodes with a built-in agent on all cores, and sum them up
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake run --agent greedy --episodes 100000
  dummy-snake run --agent expert --size 8 --respawn --episodes 10 --format json
  dummy-snake run --agent random --levels 100,50 --episodes 50 --out rows.csv
  dummy-snake run --agent greedy --respawn --out rows.jsonl --with-moves

Ctrl-C leaves a valid file and the summary of what finished, with exit status 1.")]
pub struct Arguments {
    /// Who plays
    #[arg(long)]
    agent: AgentKind,
    /// How many episodes to play
    #[arg(long, value_name = "N", default_value_t = 1000)]
    episodes: i64,
    /// Fixes the episodes; runs from different seeds are independent [default: a fresh one]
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
    /// Add the settings and the moves to each row, so that `score` and `replay` can read it
    #[arg(long, requires = "out")]
    with_moves: bool,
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
    let keep = match (&out, arguments.with_moves) {
        (None, _) => Keep::Totals,
        (Some(_), false) => Keep::Records,
        (Some(_), true) => Keep::Moves,
    };
    let mut file = out.map(|path| Out::new(path, out_format, keep, force)).transpose()?;
    let interrupts = Interrupts::catch()?;
    let heard = interrupts.clone();
    let server = arguments
        .remote
        .target()?
        .map(|target| Connection::open_interruptible(&target, move || heard.caught()));

    let progress = progress_bar(plan.count());
    let row_format = file.as_ref().map(|file| file.format);
    let digest = |part: Part| {
        let rows = row_format.map(|format| format.text(&plan, &part));
        (part.totals, rows.unwrap_or_default())
    };
    let mut totals = Totals::default();
    let mut sink = |digested: Option<(Totals, Vec<u8>)>| {
        // Even with no rows yet, so that Ctrl-C leaves a file and a bad path shows early.
        let (part, rows) = digested.unwrap_or_default();
        file.as_mut().map_or(Ok(()), |file| file.append(&rows))?;
        totals.add(&part);
        progress.set_position(totals.episodes());
        if interrupts.caught() { Err(Failure::from(Error::Interrupted)) } else { Ok(()) }
    };
    let played = match server.transpose()? {
        Some(server) => server.run(&plan, agent, keep, |part| sink(Some(digest(part)))),
        None => plan.play(agent, threads, keep, digest, sink),
    };
    progress.finish_and_clear();

    let finished = totals.episodes();
    if finished > 0 || interrupts.caught() {
        let summary = Summary::new(&plan, &totals);
        let text = match arguments.format {
            Format::Plain => summary.to_string(),
            Format::Json => serde_json::to_string(&summary).map_err(io::Error::from)? + "\n",
        };
        // After the rows, it would spoil their file.
        if file.is_some_and(|file| file.is_stdout) {
            io::stderr().write_all(text.as_bytes())?;
        } else {
            io::stdout().write_all(text.as_bytes())?;
        }
    }
    played.map_err(|failure| match failure {
        Failure::Message(cause) => {
            Failure::Message(format!("{cause}; {finished} of {} episodes finished", plan.count()))
        }
        other => other,
    })
}

/// The file of `--out`.
struct Out {
    path: PathBuf,
    format: RowFormat,
    keep: Keep,
    force: bool,
    /// Opened once the run is under way, so that a refused run leaves an old file as it was.
    rows: Option<RowsFile>,
    is_stdout: bool,
}

impl Out {
    fn new(
        path: PathBuf,
        format: Option<RowFormat>,
        keep: Keep,
        force: bool,
    ) -> Result<Self, Failure> {
        output::check(&path, force)?;
        let format = format.or_else(|| RowFormat::of(&path)).ok_or_else(|| {
            output::failure(&path, "name a .csv or .jsonl file, or pass --out-format")
        })?;
        Ok(Self { path, format, keep, force, rows: None, is_stdout: false })
    }

    fn append(&mut self, rows: &[u8]) -> Result<(), Failure> {
        let written = self.open().and_then(|file| file.append(rows));
        written.map_err(|error| output::failure(&self.path, error))
    }

    fn open(&mut self) -> io::Result<&mut RowsFile> {
        let rows = match self.rows.take() {
            Some(rows) => rows,
            None => {
                let file = match output::own_stream(&self.path) {
                    Some(stream) => stream,
                    None if self.force => File::create(&self.path)?,
                    None => File::create_new(&self.path)?,
                };
                self.is_stdout = output::is_stdout(&file);
                let mut rows = RowsFile::new(file)?;
                rows.append(self.format.header(self.keep).as_bytes())?;
                rows
            }
        };
        Ok(self.rows.insert(rows))
    }
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar(episodes: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} episodes, {eta} left");
    ProgressBar::new(episodes).with_style(style.expect("the template is valid"))
}
