use std::fmt;
use std::ops::Range;

use super::sprite::{APPLE, BODY, CHEVRON, CRASH, FLOOR, HEAD, WALL};
use super::{Place, Rgb, Scene};
use crate::game::Tile;

/// A board that displays as lines of ASCII, with two characters a place so that it looks square.
#[derive(Clone, Debug)]
pub struct Text<'a> {
    scene: Scene<'a>,
    coloured: bool,
    rows: Range<u16>,
    columns: Range<u16>,
}

impl<'a> Text<'a> {
    pub fn new(scene: Scene<'a>, coloured: bool) -> Self {
        Self { scene, coloured, rows: 0..scene.side(), columns: 0..scene.side() }
    }

    pub fn plain(scene: Scene<'a>) -> Self {
        Self::new(scene, false)
    }

    /// Keeps the part around the head that fits in this many lines and characters.
    pub fn within(self, lines: u16, characters: u16) -> Self {
        let (head, side) = (self.scene.place(self.scene.board.head()), self.scene.side());
        let around = |middle: u16, room: u16| {
            let length = room.min(side);
            let start = middle.saturating_sub(length / 2).min(side - length);
            start..start + length
        };
        Self { rows: around(head.row, lines), columns: around(head.column, characters / 2), ..self }
    }
}

/// The characters of a tile, their colour, and the colour behind them.
fn look(tile: Tile) -> (&'static str, [Rgb; 2]) {
    let direction = tile.direction() as usize;
    match tile {
        Tile::EMPTY => (". ", [WALL, FLOOR]),
        Tile::APPLE => ("()", [APPLE, FLOOR]),
        Tile::WALL => ("##", [WALL, WALL]),
        _ if tile.is_head() => (["@^", "@>", "@v", "<@"][direction], [FLOOR, HEAD]),
        _ => (["^^", ">>", "vv", "<<"][direction], [CHEVRON, BODY]),
    }
}

/// The nearest of the 256 ANSI colours, which more terminals have than have true colour.
fn ansi(colour: Rgb) -> u8 {
    const CUBE_STEPS: [u8; 5] = [48, 115, 155, 195, 235];
    let level = |part: u8| CUBE_STEPS.iter().filter(|&&step| part >= step).count() as u8;
    match colour.map(level) {
        [red, green, blue] if red == green && green == blue => 232 + (colour[1] / 10).min(23),
        [red, green, blue] => 16 + 36 * red + 6 * green + blue,
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let crash = self.scene.crash();
        for row in self.rows.clone() {
            let mut current = None;
            for place in self.columns.clone().map(|column| Place { row, column }) {
                let (characters, colours) = if crash == Some(place) {
                    ("XX", [FLOOR, CRASH])
                } else {
                    look(self.scene.tile(place))
                };
                if self.coloured && current.replace(colours) != Some(colours) {
                    write!(f, "\x1b[38;5;{};48;5;{}m", ansi(colours[0]), ansi(colours[1]))?;
                }
                f.write_str(characters)?;
            }
            f.write_str(if self.coloured { "\x1b[0m\n" } else { "\n" })?;
        }
        Ok(())
    }
}
