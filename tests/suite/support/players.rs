//! Ways to choose moves.

use dummy_snake::game::{Board, Heading};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Follows a cycle through every cell of a board of even size, and so never crashes.
pub fn along_cycle(board: &Board) -> Heading {
    let (head, size) = (board.grid().cell(board.head()), board.size());
    match (head.row, head.column) {
        (2.., 1) => Heading::Up,
        (row, column) if row % 2 == 1 && column < size => Heading::Right,
        (row, column) if row % 2 == 0 && (column > 2 || row == size) => Heading::Left,
        _ => Heading::Down,
    }
}

/// Plays at random, and mostly within the mask, so that snakes grow before they crash.
pub struct Wanderer(SplitMix64);

impl Wanderer {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    pub fn action(&mut self, mask: &[i8]) -> u8 {
        let is_careless = self.0.next_u32().is_multiple_of(16) || !mask.contains(&1);
        loop {
            let action = self.0.next_u32() as usize % mask.len();
            if is_careless || mask[action] == 1 {
                return action as u8;
            }
        }
    }
}
