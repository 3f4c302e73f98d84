//! The `dummy-snake` command. It is a library function so that the Python package can carry it.

mod board;
mod failure;
mod input;
mod output;
mod remote;
mod replay;
mod run;
mod score;
mod serve;
mod solve;
mod spreadsheet;
mod telemetry;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use failure::Failure;

/// A reinforcement-learning environment server for Dummy, the snake game of Baekjoon problem 3190
#[derive(Parser)]
#[command(name = "dummy-snake", bin_name = "dummy-snake", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Arguments),
    Score(score::Arguments),
    Run(run::Arguments),
    Solve(solve::Arguments),
    Replay(replay::Arguments),
    Board(board::Arguments),
}

/// Runs the command, and gives its exit status: 0 done, 1 bad input or a failure, 2 bad usage.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(usage) => {
            usage.print().ok();
            return usage.exit_code() as u8;
        }
    };
    let done = match command {
        Command::Serve(arguments) => serve::run(arguments),
        Command::Score(arguments) => score::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Solve(arguments) => solve::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Board(arguments) => board::run(arguments),
    };
    done.map_or_else(Failure::report, |()| 0)
}
