use std::fmt;
use std::ops::Range;

use super::sprite::{APPLE, BODY, CHEVRON, CRASH, FLOOR, HEAD, WALL};
use super::{Rgb, Scene};
use crate::game::Tile;

/// Stands in for the tile that the fatal move ran into.
const CRASHED: Tile = Tile(Tile::CODE_MAX + 1);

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
fn look(tile: Tile) -> ([u8; 2], [Rgb; 2]) {
    let direction = tile.direction() as usize;
    match tile {
        Tile::EMPTY => (*b". ", [WALL, FLOOR]),
        Tile::APPLE => (*b"()", [APPLE, FLOOR]),
        Tile::WALL => (*b"##", [WALL, WALL]),
        CRASHED => (*b"XX", [FLOOR, CRASH]),
        _ if tile.is_head() => (*[b"@^", b"@>", b"@v", b"<@"][direction], [FLOOR, HEAD]),
        _ => (*[b"^^", b">>", b"vv", b"<<"][direction], [CHEVRON, BODY]),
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
        let looks: [_; CRASHED.0 as usize + 1] = std::array::from_fn(|code| look(Tile(code as u8)));
        let look = |code: &u8| looks[usize::from(*code)];
        let (mut codes, mut characters) = (Vec::new(), Vec::new());
        for row in self.rows.clone() {
            self.scene.codes(row).clone_into(&mut codes);
            if let Some(crash) = self.scene.crash().filter(|crash| crash.row == row) {
                codes[usize::from(crash.column)] = CRASHED.0;
            }
            let mut write = |f: &mut fmt::Formatter, codes: &[u8]| {
                characters.clear();
                characters.extend(codes.iter().map(|code| look(code).0));
                f.write_str(str::from_utf8(characters.as_flattened()).expect("they are ASCII"))
            };
            let shown = &codes[self.columns.start.into()..self.columns.end.into()];
            if self.coloured {
                for run in shown.chunk_by(|first, second| look(first).1 == look(second).1) {
                    let [front, back] = look(&run[0]).1.map(ansi);
                    write!(f, "\x1b[38;5;{front};48;5;{back}m")?;
                    write(f, run)?;
                }
            } else {
                write(f, shown)?;
            }
            f.write_str(if self.coloured { "\x1b[0m\n" } else { "\n" })?;
        }
        Ok(())
    }
}
