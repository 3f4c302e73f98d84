//! A fixed cycle through the board, with shortcuts while the snake is short.
//!
//! The snake lies in the cycle's order, so the stretch from its head to its tail is free. It skips
//! as much of that stretch as it can without passing an apple or using up its room to grow.
//!
//! An odd board has no cycle through every cell. There `(1, 1)` and `(2, 2)` share one place, and
//! the snake takes whichever has an apple. That clears every board without respawn, and with
//! respawn reaches a length of at least N² − 1.

use serde::{Deserialize, Serialize};

use super::sighting::Sighting;
use super::{Agent, Greedy};
use crate::env::Config;
use crate::game::{Board, Cell, Heading, Spot, Tile, Turn};

/// Room kept for apples that happen to fall just ahead of the snake, one after another.
const SPARE_ROOM: u32 = 12;

/// Follows a Hamiltonian cycle, and cuts across it towards the next apple.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cycle {
    respawn: bool,
    /// The board that the last answer leads to, if its snake is in the cycle's order.
    due: Option<Sighting>,
    /// The next apple along the cycle on that board, if it is known.
    apple: Option<Spot>,
    /// For snakes that another policy has laid across the cycle.
    fallback: Greedy,
}

impl Cycle {
    pub fn new(config: &Config) -> Self {
        Self { respawn: config.respawn, due: None, apple: None, fallback: Greedy::new(config) }
    }

    /// How many places the head may advance in one move.
    fn reach(&mut self, board: &Board, ahead: impl Fn(Spot) -> u32) -> u32 {
        let apples = board.apple_count();
        let room = if self.respawn { board.length() + 2 * apples + SPARE_ROOM } else { apples };
        let spare = ahead(board.tail()).saturating_sub(room + 1);
        // With apples in every row there is little to skip, and much to look through.
        if spare <= 1 || apples > 2 * u32::from(board.size()) {
            self.apple = None;
            return 1;
        }
        let known = self.apple.filter(|&spot| board.grid().tile(spot) == Tile::APPLE);
        self.apple = known.or_else(|| board.apples().min_by_key(|&spot| (ahead(spot), spot)));
        self.apple.map_or(1, |spot| ahead(spot).min(spare))
    }
}

impl Agent for Cycle {
    fn steer(&mut self, board: &Board) -> Heading {
        let (grid, size) = (board.grid(), u32::from(board.size()));
        let (lap, here) = (size * size - size % 2, place(size, grid.cell(board.head())));
        // From 1 to a whole lap, which is how far ahead the head's own place is.
        let ahead = |spot| match place(size, grid.cell(spot)) {
            place if place > here => place - here,
            place => place + lap - here,
        };
        let expected = self.due.take() == Some(Sighting::of(board));
        if !expected {
            self.apple = None;
        }
        let in_order = expected || board.snake().map(ahead).is_sorted();
        let leaves_in_time = |(spot, moves)| ahead(spot) > moves;
        if !in_order && !board.snake().zip(1..board.length()).all(leaves_in_time) {
            return self.fallback.steer(board);
        }
        let reach = if in_order { self.reach(board, ahead) } else { 1 };
        let rate = |heading| {
            let (spot, tile) = (grid.neighbour(board.head(), heading), board.ahead(heading));
            let (skip, eats) = (tile.is_open().then(|| ahead(spot))?, tile == Tile::APPLE);
            // A jump to the shared place could miss an apple on its other cell in every lap.
            let allowed = skip == 1 || skip <= reach && (eats || here + skip != lap);
            allowed.then_some((skip, eats, heading))
        };
        let moves = Turn::ALL.into_iter().filter_map(|turn| rate(board.heading().turned(turn)));
        let Some((_, eats, heading)) = moves.max_by_key(|&(skip, eats, _)| (skip, eats)) else {
            return self.fallback.steer(board);
        };
        if eats {
            self.apple = None;
        }
        self.due = in_order.then(|| Sighting::after(board, heading));
        heading
    }
}

/// A cell's place on the cycle, which sweeps the rows and comes back up the first column. On an odd
/// board it takes the first two rows in one zigzag.
fn place(size: u32, cell: Cell) -> u32 {
    let (row, column, odd) = (u32::from(cell.row - 1), u32::from(cell.column - 1), size % 2);
    match (row, column) {
        (0, 0) => 0,
        (_, 0) => size * size - odd - row,
        (..2, _) if odd == 1 => 2 * (column - 1) + (row + column) % 2,
        _ if row % 2 == odd => row * (size - 1) + column - odd,
        _ => row * (size - 1) + size - column - odd,
    }
}
