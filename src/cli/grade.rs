use std::io::{self, Write};
use std::path::PathBuf;

use super::files::files;
use super::{Failure, failure, input, output};
use crate::env::Workers;
use crate::parallel;
use crate::scoring::input::{Item, batches, reply_items};
use crate::tasks::Totals;
use crate::tasks::rows::{self, Graded};

/// Grade a language model's replies to tasks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake grade replies.jsonl --format json
  dummy-snake grade replies.jsonl --summary

Each row is a task from `dummy-snake tasks`, with the model's `reply` added. Every reply gets a \
verdict. A row whose task cannot be read gets `error`, and the exit status is 1.")]
pub struct Arguments {
    /// Files or folders with rows of JSON, CSV or TSV; - is stdin
    #[arg(value_name = "PATH", default_value = input::STDIN)]
    paths: Vec<PathBuf>,
    /// Print counts and means in place of the grades
    #[arg(long)]
    summary: bool,
    /// How grades are printed
    #[arg(long, default_value = "plain")]
    format: Format,
    /// How many threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    threads: Option<i64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The reward and the verdict
    Plain,
    /// One object a line, also with the id, the progress and the feedback
    Json,
}

pub fn run(Arguments { paths, summary, format, threads }: Arguments) -> Result<(), Failure> {
    let read = |(path, found): (PathBuf, io::Result<()>)| {
        reply_items(path.clone(), found.and_then(|()| input::open(&path)))
    };
    let items = paths.iter().flat_map(|path| files(path, None)).flat_map(read);
    let grade = |items: Vec<Item>| {
        let (mut text, mut results) = (Vec::new(), Vec::new());
        for graded in rows::grade(&items) {
            if !summary {
                write(&mut text, &graded, format).expect("writing to memory cannot fail");
            }
            let in_file = |problem| format!("{}: {problem}", input::name(graded.origin.file));
            results.push(graded.result.map_err(in_file));
        }
        (text, results)
    };
    let (threads, mut totals) = (Workers::new(threads)?.threads(), Totals::default());
    let mut printed = parallel::map_in_order(threads, batches(items), grade, |graded| {
        let (text, results) = graded.unwrap_or_default();
        results.iter().for_each(|result| totals.count(result));
        results.into_iter().filter_map(Result::err).for_each(failure::complain);
        io::stdout().write_all(&text)
    });
    let totals = totals.summary();
    if summary {
        printed = printed.and_then(|()| match format {
            Format::Plain => write!(io::stdout(), "{totals}"),
            Format::Json => output::print_json(&totals),
        });
    }
    match printed.map_err(Failure::from) {
        Ok(()) | Err(Failure::ClosedPipe) if totals.errors > 0 => Err(Failure::Reported),
        printed => printed,
    }
}

fn write(out: &mut Vec<u8>, graded: &Graded, format: Format) -> io::Result<()> {
    match (format, &graded.result) {
        (Format::Json, _) => serde_json::to_writer(&mut *out, graded)?,
        (Format::Plain, Ok((grade, _))) => {
            write!(out, "{} {}", grade.reward, grade.verdict.name())?
        }
        (Format::Plain, Err(_)) => write!(out, "error")?,
    }
    writeln!(out)
}
