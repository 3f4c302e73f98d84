//! A server under load. Any error that a client meets ends the benchmark.

mod crowd;
mod latency;
mod player;
mod probe;
mod server;

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use dummy_snake::env::Error;
use dummy_snake::platform::cores;
use dummy_snake::platform::process::raise_open_files_limit;

use server::Server;

#[derive(Parser)]
struct Arguments {
    #[arg(default_values = ["crowd", "probe", "latency"])]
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
    clients: Vec<u64>,
    /// The batch sizes
    #[arg(long, value_delimiter = ',', default_value = "1,64,1024")]
    envs: Vec<i64>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Table {
    Crowd,
    Probe,
    Latency,
}

fn quantile<T>(sorted: &[T], share: f64) -> &T {
    &sorted[((sorted.len() - 1) as f64 * share).ceil() as usize]
}

fn main() -> Result<(), Error> {
    let arguments = Arguments::parse();
    let server = Server::start(&arguments.server);
    // Each client has a few descriptors.
    raise_open_files_limit();
    let time = Duration::from_secs_f64(arguments.seconds);
    println!("The server and its clients share {} cores.\n", cores());
    for table in &arguments.tables {
        match table {
            Table::Crowd => crowd::print(&server, &arguments, time)?,
            Table::Probe => probe::print(&server, arguments.repeats, time)?,
            Table::Latency => latency::print(&server.target, time)?,
        }
        println!();
    }
    Ok(())
}
