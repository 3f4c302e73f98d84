//! Where apples fall. That depends only on the level and on which cells are free.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::SeedableRng;

use crate::env::{Apples, below};
use crate::game::{Board, Grid, Layout, Spot, Tile};

/// Blind draws before counting free cells. Changing this changes every seeded episode.
const BLIND_DRAWS: usize = 8;
const BLOCK_SPOTS: usize = 1024;

/// The random stream of one episode's apples.
#[derive(Clone, Debug)]
pub(crate) struct AppleSpawner {
    rng: SplitMix64,
    /// Free cells in each block of spots. Empty until the board is crowded enough to need it.
    free_by_block: Vec<u16>,
}

impl AppleSpawner {
    /// With room to count the free cells among this many spots, so that no step allocates.
    pub fn new(spots: usize) -> Self {
        let free_by_block = Vec::with_capacity(spots.div_ceil(BLOCK_SPOTS));
        Self { rng: SplitMix64::seed_from_u64(0), free_by_block }
    }

    pub fn memory_bytes(spots: usize) -> usize {
        spots.div_ceil(BLOCK_SPOTS) * size_of::<u16>()
    }

    pub fn save(&self) -> [u8; 8] {
        self.rng.state()
    }

    /// Continues a saved stream on a board that has been rebuilt.
    pub fn load(&mut self, saved: [u8; 8]) {
        self.rng = SplitMix64::from_seed(saved);
        self.free_by_block.clear();
    }

    /// Places the first apples of a level on a board that has none.
    #[inline(always)]
    pub fn plant(&mut self, board: &mut Board, apples: &Apples, level: u64) {
        self.rng = SplitMix64::seed_from_u64(level);
        self.free_by_block.clear();
        match apples {
            Apples::Fixed(layout) => board.place_apples(layout.apples()),
            Apples::Count(1) => {
                let last = Layout::apples_max(board.size());
                board.place_apple(draw_first(&mut self.rng, board.grid(), last));
            }
            Apples::Count(count) => self.rng = plant_many(self.rng.clone(), board, *count),
        }
    }

    /// Must hear of every move in which the tail left a cell.
    #[inline(always)]
    pub fn note_slide(&mut self, entered: Spot, left: Spot) {
        if !self.free_by_block.is_empty() {
            self.recount(entered, left);
        }
    }

    #[cold]
    fn recount(&mut self, entered: Spot, left: Spot) {
        self.free_by_block[entered.index() / BLOCK_SPOTS] -= 1;
        self.free_by_block[left.index() / BLOCK_SPOTS] += 1;
    }

    /// Puts an apple on a uniformly drawn free cell, if there is one.
    #[inline(never)]
    pub fn respawn(&mut self, board: &mut Board) -> Option<Spot> {
        if board.free_count() == 0 {
            return None;
        }
        let (grid, cells) = (board.grid(), u64::from(board.size()).pow(2));
        let mut draws = (0..BLIND_DRAWS).map(|_| grid.nth_spot(below(&mut self.rng, cells) as u32));
        let spot = draws
            .find(|&spot| grid.tile(spot) == Tile::EMPTY)
            .unwrap_or_else(|| self.draw_free(board));
        if let Some(free) = self.free_by_block.get_mut(spot.index() / BLOCK_SPOTS) {
            *free -= 1;
        }
        board.place_apple(spot);
        Some(spot)
    }

    /// Draws a rank among the free cells in reading order, and finds that cell.
    fn draw_free(&mut self, board: &Board) -> Spot {
        let codes = board.grid().codes();
        if self.free_by_block.is_empty() {
            let count_free = |block| memchr::memchr_iter(Tile::EMPTY.0, block).count() as u16;
            self.free_by_block.extend(codes.chunks(BLOCK_SPOTS).map(count_free));
        }
        let mut rank = below(&mut self.rng, board.free_count().into()) as usize;
        let mut first = 0;
        for free in self.free_by_block.iter().map(|&free| usize::from(free)) {
            if rank < free {
                break;
            }
            rank -= free;
            first += BLOCK_SPOTS;
        }
        let offset = memchr::memchr_iter(Tile::EMPTY.0, &codes[first..]).nth(rank);
        Spot((first + offset.expect("the block has that many free cells")) as u32)
    }
}

/// Floyd's sampling: one draw an apple, however many there are.
#[inline(never)]
fn plant_many(mut rng: SplitMix64, board: &mut Board, count: u32) -> SplitMix64 {
    let end = Layout::apples_max(board.size()) + 1;
    board.place_apples_by(end - count..end, |grid, newest| {
        let drawn = draw_first(&mut rng, grid, newest);
        let is_taken = grid.tile(drawn) == Tile::APPLE;
        std::hint::select_unpredictable(is_taken, grid.nth_spot(newest), drawn)
    });
    rng
}

/// One of the first `count` cells after the start.
#[inline(always)]
fn draw_first(rng: &mut SplitMix64, grid: &Grid, count: u32) -> Spot {
    grid.nth_spot(1 + below(rng, count.into()) as u32)
}
