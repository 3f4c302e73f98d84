//! What is timed from Rust: steps beside their floors, and a server under load.

mod latency;
mod player;
mod server;
mod steps;
mod stream;
mod throughput;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use dummy_snake::env::Error;
use dummy_snake::platform::cores;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use server::Server;

#[derive(Parser)]
struct Arguments {
    #[arg(default_values = ["steps", "throughput", "latency"])]
    tables: Vec<Table>,
    /// The dummy-snake command to start
    #[arg(long, default_value = env!("CARGO_BIN_EXE_dummy-snake"))]
    server: PathBuf,
    /// The length of one measurement. A throughput first warms up for as long
    #[arg(long, default_value_t = 3.0)]
    seconds: f64,
    /// How often each throughput is measured
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    repeats: u8,
    #[arg(long, value_delimiter = ',', default_value = "8,1000")]
    clients: Vec<usize>,
    #[arg(long, value_delimiter = ',', default_value = "threads,tasks")]
    kinds: Vec<throughput::Kind>,
    /// The batch sizes
    #[arg(long, value_delimiter = ',', default_value = "1,64,1024")]
    envs: Vec<i64>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Table {
    Steps,
    Throughput,
    Latency,
}

fn quantile<T>(sorted: &[T], share: f64) -> &T {
    &sorted[((sorted.len() - 1) as f64 * share).ceil() as usize]
}

fn main() -> Result<ExitCode, Error> {
    let arguments = Arguments::parse();
    let server = Server::start(&arguments.server);
    // Each client has a few descriptors, and the usual soft limit is 1,024.
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).ok();
    let time = Duration::from_secs_f64(arguments.seconds);
    println!("The server and its clients share {} cores.\n", cores());
    let mut errors = 0;
    for table in &arguments.tables {
        match table {
            Table::Steps => steps::print(&server.target)?,
            Table::Throughput => errors = throughput::print(&server, &arguments, time),
            Table::Latency => latency::print(&server.target, time)?,
        }
        println!();
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
