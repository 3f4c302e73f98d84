use serde::{Deserialize, Serialize};

use crate::game::{Board, Heading, Spot, Tile};

/// Enough of a board to tell, at no cost, whether it is the one that an agent's memory is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Sighting {
    time: u64,
    head: Spot,
    tail: Spot,
    length: u32,
    heading: Heading,
}

impl Sighting {
    #[inline]
    pub fn of(board: &Board) -> Self {
        let (time, length) = (board.time(), board.length());
        Self { time, head: board.head(), tail: board.tail(), length, heading: board.heading() }
    }

    /// How the board will look after this move.
    #[inline]
    pub fn after(board: &Board, heading: Heading) -> Self {
        let (grid, now) = (board.grid(), Self::of(board));
        let head = grid.neighbour(now.head, heading);
        let (tail, length) = match now.length {
            length if grid.tile(head) == Tile::APPLE => (now.tail, length + 1),
            1 => (head, 1),
            length => (grid.neighbour(now.tail, grid.tile(now.tail).direction()), length),
        };
        Self { time: now.time + 1, head, tail, length, heading }
    }
}
