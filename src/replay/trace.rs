//! A game as one line a second, between its first and its last board.

use std::io::{self, Write};

use super::Playback;
use crate::game::{Ending, Outcome, Turn};
use crate::render::{Place, Scene, Text};

/// Of a larger board, only this many rows and columns around the head are drawn.
const DRAWN_MAX_PLACES: u16 = 40;

/// # Errors
/// If `out` cannot be written to.
pub fn write(mut playback: impl Playback, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "{}", drawing(playback.scene()))?;
    let mut heading = playback.scene().board.heading();
    while let Some(step) = playback.advance() {
        let scene = playback.scene();
        let board = scene.board;
        let turn = match heading.turn_towards(board.heading()) {
            Turn::Straight => "",
            Turn::Left => "turns left, ",
            Turn::Right => "turns right, ",
        };
        heading = board.heading();
        let way = ["up", "right", "down", "left"][heading as usize];
        let Place { row, column } = scene.crash().unwrap_or_else(|| scene.place(board.head()));
        write!(out, "{}: {turn}moves {way} to ({row}, {column})", board.time())?;
        match step.outcome {
            Outcome::Moved => {}
            Outcome::Ate => write!(out, ", eats an apple, length {}", board.length())?,
            Outcome::HitWall => write!(out, ", hits the wall")?,
            Outcome::HitBody => write!(out, ", hits its body")?,
        }
        if let Some(spot) = step.respawned {
            write!(out, ", new apple on {}", board.grid().cell(spot))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "\n{}{}", drawing(playback.scene()), caption(playback.scene()))?;
    out.flush()
}

fn drawing(scene: Scene) -> Text {
    Text::plain(scene).within(DRAWN_MAX_PLACES, 2 * DRAWN_MAX_PLACES)
}

/// How the game stands, in one line.
pub fn caption(Scene { board, ending }: Scene) -> String {
    let ending = match ending {
        Ending::Running => "",
        Ending::Wall => ": hit the wall",
        Ending::Body => ": hit its body",
        Ending::Cleared => ": cleared the board",
        Ending::Timeout => ": timed out",
    };
    let head = board.grid().cell(board.head());
    format!("second {}{ending}, length {}, head on {head}", board.time(), board.length())
}
