//! Shows a game in one of three ways. Any [`Playback`] can be given to a [`View`].

mod film;
mod playback;
mod screen;
mod trace;
mod view;

use std::num::NonZero;
use std::path::{Path, PathBuf};

use super::{Failure, input};
use crate::agents::AgentKind;
use crate::env::Settings;
use crate::run::Plan;
use crate::script::{self, Game, GameReader, Lines, Notation, Script};
use playback::{Playback, Played, Scripted};
use view::{Pace, View};

/// Show a game, or an agent's episode, as an animation, a trace or a GIF
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dummy-snake replay game.txt                    # space pauses, q quits
  dummy-snake replay games.txt --game 3 --trace
  dummy-snake replay game.txt --out game.gif
  echo RRDDL | dummy-snake replay --board board.txt --moves absolute
  dummy-snake replay --agent expert --size 8 --respawn --seed 3 --out 3.gif")]
pub struct Arguments {
    /// A judge's file or, with --board, a script; - is stdin
    #[arg(default_value = input::STDIN)]
    file: PathBuf,
    /// How the script is written
    #[arg(long, value_enum, default_value_t)]
    moves: Notation,
    /// What the lines of a file of scripts are [default: one script, unless that is ambiguous]
    #[arg(long, requires = "board")]
    lines: Option<Lines>,
    /// Which game or script of a file of many, from 1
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
    let game = match board {
        Some(board) if board == file && input::is_stdin(&file) => {
            return Err(Failure::Message("the board and the script cannot both be stdin".into()));
        }
        Some(board) => Game {
            layout: input::read_board(&board)?,
            script: pick_script(&file, moves, lines, game)?,
        },
        None => pick_game(&file, moves, game)?,
    };
    view.show(Scripted::new(&game))
}

fn pick_script(
    path: &Path,
    moves: Notation,
    lines: Option<Lines>,
    wanted: Option<NonZero<usize>>,
) -> Result<Script, Failure> {
    let text = input::parse(path, |text| Ok(text.to_vec()))?;
    let mut scripts = script::parse_scripts(&text, moves, lines);
    let number = wanted.map_or(1, NonZero::get);
    let script = scripts.nth(number - 1);
    let script =
        script.ok_or_else(|| input::failure(path, format_args!("there is no script {number}")))?;
    if wanted.is_none() && scripts.next().is_some() {
        return Err(input::failure(path, "there is more than one script; pick one with --game N"));
    }
    script.map_err(|error| input::failure(path, error))
}

fn pick_game(
    path: &Path,
    moves: Notation,
    wanted: Option<NonZero<usize>>,
) -> Result<Game, Failure> {
    let file = input::open(path).map_err(|error| input::failure(path, error))?;
    let mut games = GameReader::new(script::decoded(file), moves);
    let (number, mut count) = (wanted.map_or(1, NonZero::get), 0);
    while let Some(game) = games.next() {
        let game = game.map_err(|error| input::failure(path, error))?;
        count += 1;
        if wanted.is_none()
            && let Some(further) = games.next()
        {
            further.map_err(|error| input::failure(path, error))?;
            return Err(input::failure(
                path,
                "there is more than one game; pick one with --game N",
            ));
        }
        if count == number {
            return Ok(game);
        }
    }
    Err(input::failure(path, format_args!("there is no game {number}; the last is game {count}")))
}
