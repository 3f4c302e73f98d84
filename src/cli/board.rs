use std::io::{self, BufWriter, Write};

use super::{Failure, output};
use crate::env::{ApplesSetting, Config, Env, Levels, Settings, Transcript, parse_pair};
use crate::render::{Scene, Text};

/// Print a level, or many, as a judge's file
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  dummy-snake board --size 12 --level 7 > board.txt
  dummy-snake board --size 8 --level 7 --apples 3 --show
  dummy-snake board --size 8 --levels 0,200 > boards.txt"
)]
pub struct Arguments {
    /// The level's number, as in an episode's info
    #[arg(long, required_unless_present = "levels")]
    level: Option<i64>,
    /// Many levels, one after another
    #[arg(long, value_name = "START,COUNT", value_parser = parse_pair, conflicts_with = "level")]
    levels: Option<(i64, i64)>,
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

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let Arguments { level, levels, size, apples, respawn, show } = arguments;
    let (apples, respawn) = (apples.map(ApplesSetting::Count), Some(respawn));
    let config = Config::new(&Settings { size, apples, respawn, levels, ..Settings::default() })?;
    let level = level.map(|level| Levels::check("level", level)).transpose()?;
    let many = config.levels.into_iter().flat_map(|Levels { start, count }| start..start + count);
    let (mut out, in_colour) = (BufWriter::new(io::stdout().lock()), output::wants_colour());
    for level in level.into_iter().chain(many) {
        let env = Env::at_level(&config, Some(level));
        let (board, ending) = (&env.episode().board, env.episode().ending);
        if show {
            write!(out, "{}", Text::new(Scene { board, ending }, in_colour))?;
        } else {
            write!(out, "{}", Transcript::default().game(board)?)?;
        }
    }
    Ok(out.flush()?)
}
