//! Shows a game in one of three ways.

mod screen;
mod view;

use std::num::NonZero;
use std::path::{Path, PathBuf};

use super::{Failure, input};
use crate::agents::AgentKind;
use crate::env::Settings;
use crate::replay::{Played, Recording};
use crate::run::Plan;
use crate::scoring::Scorer;
use crate::scoring::input::items;
use crate::script::{Lines, Notation};
use view::View;

/// Show a game, or an agent's episode, as an animation, a trace or a GIF
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake replay game.txt                    # space pauses, q quits
  dummy-snake replay games.txt --game 3 --trace
  dummy-snake replay game.txt --out game.gif
  dummy-snake replay rows.jsonl --game 42        # from run --with-moves
  echo RRDDL | dummy-snake replay --board board.txt --moves absolute
  dummy-snake replay --agent expert --size 8 --respawn --seed 3 --out 3.gif")]
pub struct Arguments {
    /// A judge's file, a file of rows or, with --board, a script; - is stdin
    #[arg(default_value = input::STDIN)]
    file: PathBuf,
    /// How the script is written
    #[arg(long, value_enum, default_value_t)]
    moves: Notation,
    /// What the lines of a file of scripts are [default: one script, unless that is ambiguous]
    #[arg(long, requires = "board")]
    lines: Option<Lines>,
    /// Which game, row or script of a file of many, from 1
    #[arg(long, value_name = "N")]
    game: Option<NonZero<usize>>,
    /// Show the episode that this agent plays, in place of a file
    #[arg(long, requires = "seed")]
    #[arg(conflicts_with_all = ["file", "moves", "lines", "game"])]
    agent: Option<AgentKind>,
    /// The episode's seed, as in its row from `run`
    #[arg(long, requires = "agent")]
    seed: Option<u64>,
    /// The episode's level, which its row has too; needed only if the run had --levels
    #[arg(long, requires = "agent", conflicts_with = "levels")]
    level: Option<i64>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    settings: Settings,
}

pub fn run(
    Arguments { file, moves, lines, game, agent, seed, level, view, mut settings }: Arguments,
) -> Result<(), Failure> {
    if let Some((agent, seed)) = agent.zip(seed) {
        if settings.levels.is_some() {
            return Err(Failure::Message(
                "give the episode's own --level in place of --levels".into(),
            ));
        }
        settings.levels = level.map(|level| (level, 1));
        let plan = Plan::of_episode(&input::with_board_text(settings)?, seed)?;
        return view.show(Played::new(&plan, agent));
    }
    let board = settings.board.take().map(PathBuf::from);
    if settings != Settings::default() {
        return Err(Failure::Message("settings other than --board need --agent".into()));
    }
    if board.as_ref().is_some_and(|board| *board == file && input::is_stdin(board)) {
        return Err(Failure::Message("the board and the script cannot both be stdin".into()));
    }
    let board = board.as_deref().map(input::read_board).transpose()?;
    view.show(pick(&file, &Scorer { board, notation: moves, lines }, game)?.play())
}

fn pick(
    path: &Path,
    scorer: &Scorer,
    wanted: Option<NonZero<usize>>,
) -> Result<Recording, Failure> {
    let kind = if scorer.board.is_some() { "script" } else { "game" };
    let read =
        |mut item| Recording::read(&mut item, scorer).map_err(|error| input::failure(path, error));
    let mut items = items(path.into(), input::open(path), scorer).flatten();
    let number = wanted.map_or(1, NonZero::get);
    let (index, last) = items.by_ref().take(number).enumerate().last().expect("a file has an item");
    // An error that ends a file early is its last item.
    let recording = read(last)?;
    if index + 1 < number {
        let problem = format!("there is no {kind} {number}; the last is {kind} {}", index + 1);
        return Err(input::failure(path, problem));
    }
    if wanted.is_none()
        && let Some(further) = items.next()
    {
        read(further)?;
        return Err(input::failure(
            path,
            format!("there is more than one {kind}; pick one with --game N"),
        ));
    }
    Ok(recording)
}
