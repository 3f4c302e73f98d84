use std::io::{self, Write};

use super::{Failure, output};
use crate::env::{ApplesSetting, Config, Env, Levels, Settings, Transcript};
use crate::render::{Scene, Text};

/// Print a level as a judge's file
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  dummy-snake board --size 12 --level 7 > board.txt
  dummy-snake board --size 8 --level 7 --apples 3 --show"
)]
pub struct Arguments {
    /// The level's number, as in an episode's info
    #[arg(long)]
    level: i64,
    /// The board's side, from 2 to 1024 [default: 12]
    #[arg(long, value_name = "N")]
    size: Option<i64>,
    /// The number of apples [default: the size; 1 with --respawn]
    #[arg(long, value_name = "K")]
    apples: Option<i64>,
    /// The board that an episode with respawn starts on; the file holds no later apples
    #[arg(long)]
    respawn: bool,
    /// Draw the board instead
    #[arg(long)]
    show: bool,
}

pub fn run(Arguments { level, size, apples, respawn, show }: Arguments) -> Result<(), Failure> {
    let apples = apples.map(ApplesSetting::Count);
    let config =
        Config::new(&Settings { size, apples, respawn: Some(respawn), ..Settings::default() })?;
    let env = Env::at_level(&config, Some(Levels::check("level", level)?));
    let (board, ending) = (&env.episode().board, env.episode().ending);
    let text = if show {
        Text::new(Scene { board, ending }, output::wants_colour()).to_string()
    } else {
        Transcript::default().game(board)?.to_string()
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
