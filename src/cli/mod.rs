//! The `dummy-snake` command. It is a library function so that the Python package can carry it.

mod board;
mod failure;
mod files;
mod grade;
mod input;
mod output;
mod remote;
mod replay;
mod run;
mod score;
mod serve;
mod solve;
mod tasks;
mod telemetry;
mod usage;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use failure::Failure;

/// A snake environment for reinforcement learning and language models, with the rules of Baekjoon
/// problem 3190
#[derive(Parser)]
#[command(name = "dummy-snake", bin_name = "dummy-snake", version)]
#[command(after_help = "Examples:
  dummy-snake serve                            # for clients in any language
  dummy-snake serve --watch                    # with a live page
  dummy-snake tasks plan --levels 0,3          # prompts for a language model
  dummy-snake run --agent greedy               # how well an agent plays
  dummy-snake replay --agent expert --seed 0   # watch it
  dummy-snake board --level 7 | dummy-snake solve | dummy-snake score

A judge's file has the board's side, the number of apples, their rows and columns, the number of \
turns, and the turns. `3 D` turns right after move 3, and `3 L` left:
  echo '5  2  1 3  4 2  1  3 D' | dummy-snake score

`dummy-snake COMMAND --help` has the options of a command, and more examples.")]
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
    Tasks(tasks::Arguments),
    Grade(grade::Arguments),
}

/// Runs the command, and gives its exit status: 0 done, 1 bad input or a failure, 2 bad usage.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(error) => return usage::report(error),
    };
    let done = match command {
        Command::Serve(arguments) => serve::run(arguments),
        Command::Score(arguments) => score::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Solve(arguments) => solve::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Board(arguments) => board::run(arguments),
        Command::Tasks(arguments) => tasks::run(arguments),
        Command::Grade(arguments) => grade::run(arguments),
    };
    done.map_or_else(Failure::report, |()| 0)
}
