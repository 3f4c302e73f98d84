use std::cell::RefCell;

use serde::Serialize;

use super::Script;
use crate::game::{Board, Ending, Grid, Layout, Outcome, SIZE_MIN, Spot, Tile};

/// How a scripted game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Score {
    /// The second in which the game ended, the fatal move counted.
    pub seconds: u64,
    pub ending: Ending,
    pub length: u32,
    pub apples_eaten: u32,
    /// The second in which the last apple was eaten, if it was.
    pub cleared_at: Option<u64>,
}

thread_local! {
    /// Reused, so that a short game on a large board does not pay for the whole board.
    static BOARD: RefCell<Board> = RefCell::new(Board::new(SIZE_MIN, 1));
}

pub fn score(layout: &Layout, script: &Script) -> Score {
    BOARD.with_borrow_mut(|board| {
        board.load(layout);
        play(board, script, |_, _| {})
    })
}

/// Plays a script to its end from second 0, and shows `watch` the board after each move.
#[inline(never)]
pub fn play(board: &mut Board, script: &Script, mut watch: impl FnMut(&Board, Outcome)) -> Score {
    let mut turns = script.turns().iter();
    let mut cleared_at = None;
    let mut heading = board.heading();
    let mut tail_run = TailRun::new(board.grid(), Tile::body(heading));
    loop {
        let next = turns.next();
        let until = next.map_or(u64::MAX, |next| next.after.into());
        while board.time() < until {
            let outcome = board.advance_with(heading, |grid, tail| tail_run.offset(grid, tail));
            watch(board, outcome);
            if outcome == Outcome::Moved {
                continue;
            }
            if outcome.is_crash() {
                let (seconds, length) = (board.time(), board.length());
                return Score {
                    seconds,
                    ending: outcome.ending(),
                    length,
                    apples_eaten: length - 1,
                    cleared_at,
                };
            }
            note_meal(board.apple_count(), board.time(), &mut cleared_at);
        }
        heading = next.map_or(heading, |next| heading.turned(next.turn));
    }
}

/// Out of line, which leaves the registers to the plain moves.
#[cold]
fn note_meal(apples_left: u32, time: u64, cleared_at: &mut Option<u64>) {
    if apples_left == 0 {
        *cleared_at = Some(time);
    }
}

/// The tail's offset for as long as it goes straight. A branch that is rarely taken replaces a
/// chain of dependent loads, which was most of the time of a script.
struct TailRun {
    tile: Tile,
    offset: i32,
}

impl TailRun {
    #[cold]
    fn new(grid: &Grid, tile: Tile) -> Self {
        Self { tile, offset: grid.offset(tile.direction()) }
    }

    #[inline(always)]
    fn offset(&mut self, grid: &Grid, tail: Spot) -> i32 {
        if grid.tile(tail) != self.tile {
            *self = Self::new(grid, grid.tile(tail));
        }
        self.offset
    }
}
