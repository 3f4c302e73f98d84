//! What the head sees in straight lines, and the nearest apple.
//!
//! A small board is read without a branch that depends on its tiles, since none could be predicted.
//! On a large one, few cells are found fastest in the board's lists, and many by looking around the
//! head. Either way, the work is about the board's side at most.

use fearless_simd::prelude::*;
use fearless_simd::u16x16;

use crate::game::{Board, Cell, Grid, Heading, Spot, Tile};

/// A board is small if a row and its wall fit in half a word. A cell's offset then fits in ten bits.
const SMALL_STRIDE_MAX: usize = 32;
const OFFSET_BITS: u32 = 10;
/// For each code, a low bit if the tile is in the way, and a high bit if it is an apple.
static MARKS: [u64; 256] = {
    let mut marks = [1; 256];
    (marks[Tile::EMPTY.0 as usize], marks[Tile::APPLE.0 as usize]) = (0, 1 << 32);
    marks
};

/// Arrays are by heading.
#[derive(Clone, Copy)]
pub struct Sight {
    /// How many cells are open in a straight line.
    pub open_cells: [u16; 4],
    /// How far the first apple in that line is. It is past the open cells if they have none.
    pub apple_at: [u16; 4],
    pub nearest: Nearest,
}

/// An apple's distance above its spot, so that ties go to the first in reading order. The order of
/// the board's list is not part of the state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nearest(u64);

impl Nearest {
    const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    fn new(distance: u16, spot: Spot) -> Self {
        Self(u64::from(distance) << 32 | u64::from(spot.0))
    }

    #[inline(always)]
    pub fn apple(self) -> Option<(u16, Spot)> {
        (self != Self::NONE).then_some(((self.0 >> 32) as u16, Spot(self.0 as u32)))
    }
}

impl Sight {
    pub const BLANK: Self = Self { open_cells: [0; 4], apple_at: [0; 4], nearest: Nearest::NONE };

    #[inline(always)]
    pub fn of(simd: impl Simd, board: &Board, head: Cell, first_apples: &ListedApples) -> Self {
        let (grid, size) = (board.grid(), board.size());
        if grid.stride() > SMALL_STRIDE_MAX {
            return Self::of_large(board, head);
        }
        let (row, column) = (usize::from(head.row - 1), usize::from(head.column - 1));
        let [in_row, in_column] = match (size, grid.stride()) {
            // With constants, the default board's loop unrolls and needs no checks.
            (12, 13) => marks_around(board, row, column, 12, 13),
            (_, stride) => marks_around(board, row, column, size.into(), stride),
        };
        let ([left, right], [up, down]) =
            (both_ways(in_row, column, size), both_ways(in_column, row, size));
        let ways = [up, right, down, left];
        let crowded = board.apple_log().len() > 4 * usize::from(size);
        let nearest = crowded.then(|| look_around(board, head)).flatten();
        let nearest = if let Some(found) = nearest {
            found
        } else {
            nearest_on_small(simd, board, head, first_apples)
        };
        Self { open_cells: ways.map(|way| way.0), apple_at: ways.map(|way| way.1), nearest }
    }

    #[inline(never)]
    fn of_large(board: &Board, head: Cell) -> Self {
        let (grid, size) = (board.grid(), board.size());
        let mut sight = Self {
            open_cells: [head.row - 1, size - head.column, size - head.row, head.column - 1],
            apple_at: [u16::MAX; 4],
            nearest: Nearest::NONE,
        };
        if board.length() <= u32::from(size) {
            for spot in board.snake().take(board.length() as usize - 1) {
                if let (Some(line), distance) = place_of(grid.cell(spot), head) {
                    sight.open_cells[line] = sight.open_cells[line].min(distance - 1);
                }
            }
        } else {
            let first = sight.first_in_each_line(board, Tile::is_snake);
            sight.open_cells =
                std::array::from_fn(|line| sight.open_cells[line].min(first[line] - 1));
        }
        let crowded = board.apple_log().len() > 2 * usize::from(size);
        if let Some(nearest) = crowded.then(|| look_around(board, head)).flatten() {
            let apple_at = sight.first_in_each_line(board, |tile| tile == Tile::APPLE);
            return Self { apple_at, nearest, ..sight };
        }
        for &spot in board.apple_log() {
            let (line, distance) = place_of(grid.cell(spot), head);
            let found = Nearest::new(distance, spot);
            // The spot need not hold an apple. Its tile is read last, since that may miss the cache.
            if line.is_some() | (found < sight.nearest) && grid.tile(spot) == Tile::APPLE {
                sight.nearest = sight.nearest.min(found);
                line.into_iter()
                    .for_each(|line| sight.apple_at[line] = sight.apple_at[line].min(distance));
            }
        }
        sight
    }

    /// How far the first such tile among the open cells is, or `u16::MAX`.
    fn first_in_each_line(&self, board: &Board, wanted: fn(Tile) -> bool) -> [u16; 4] {
        let grid = board.grid();
        Heading::ALL.map(|heading| {
            let next = |&spot: &Spot| Some(grid.neighbour(spot, heading));
            let line = std::iter::successors(next(&board.head()), next);
            let mut open = (1..=self.open_cells[heading as usize]).zip(line);
            open.find(|&(_, spot)| wanted(grid.tile(spot)))
                .map_or(u16::MAX, |(distance, _)| distance)
        })
    }
}

/// Some entries of a small board's list of apples, each as its tile's code above its spot.
#[derive(Clone, Copy)]
pub struct ListedApples([u16; Self::COUNT]);

impl ListedApples {
    pub const NONE: Self = Self([0; Self::COUNT]);
    const COUNT: usize = 16;
    const SPOT_BITS: u32 = 12;

    /// Takes the first of these spots, unless the board is large.
    #[inline(always)]
    pub fn fill(&mut self, grid: &Grid, spots: &[Spot]) {
        let (codes, is_small) = (grid.codes(), grid.stride() <= SMALL_STRIDE_MAX);
        *self = Self::NONE;
        for (entry, &spot) in self.0.iter_mut().zip(if is_small { spots } else { &[] }) {
            *entry = u16::from(codes[spot.index()]) << Self::SPOT_BITS | spot.0 as u16;
        }
    }

    /// The least distance above its offset from the first cell, or all ones if there is no apple.
    #[inline(always)]
    fn nearest<S: Simd>(&self, simd: S, grid: &Grid, head: Cell) -> u16 {
        let first_apple = u16::from(Tile::APPLE.0) << Self::SPOT_BITS | grid.origin().0 as u16;
        let offsets = u16x16::load_array_ref(simd, &self.0) - first_apple;
        let (low, high) =
            simd.widening_mul_u16x16(offsets, u16x16::splat(simd, grid.short_reciprocal()));
        let rows = simd.narrow_u32x8(low >> 16, high >> 16);
        let columns = offsets - rows * grid.stride() as u16;
        let (row, column) =
            (u16x16::splat(simd, head.row - 1), u16x16::splat(simd, head.column - 1));
        let distances =
            (rows.max(row) - rows.min(row)) + (columns.max(column) - columns.min(column));
        let is_apple = (offsets >> OFFSET_BITS).simd_eq(0);
        is_apple
            .select(distances << OFFSET_BITS | offsets, u16x16::splat(simd, u16::MAX))
            .reduce_min()
    }
}

#[inline(always)]
fn nearest_on_small(
    simd: impl Simd,
    board: &Board,
    head: Cell,
    first_apples: &ListedApples,
) -> Nearest {
    let (grid, mut later) = (board.grid(), ListedApples::NONE);
    let mut least = first_apples.nearest(simd, grid, head);
    for spots in board.apple_log().chunks(ListedApples::COUNT).skip(1) {
        later.fill(grid, spots);
        least = least.min(later.nearest(simd, grid, head));
    }
    let spot = Spot(grid.origin().0 + u32::from(least) % (1 << OFFSET_BITS));
    if least == u16::MAX { Nearest::NONE } else { Nearest::new(least >> OFFSET_BITS, spot) }
}

/// The [`MARKS`] of the head's row and of its column, with a bit for each cell.
#[inline(always)]
fn marks_around(board: &Board, row: usize, column: usize, size: usize, stride: usize) -> [u64; 2] {
    let (codes, head) = (board.grid().codes(), board.head().index());
    let (across, down) =
        (&codes[head - column..][..size], &codes[head - row * stride..][..size * stride]);
    let marks = |all: u64, code: u8| 2 * all + MARKS[usize::from(code)];
    (0..size).rfold([0; 2], |[in_row, in_column], index| {
        [marks(in_row, across[index]), marks(in_column, down[index * stride])]
    })
}

/// The open cells and the first apple, before and after the head in a line of [`MARKS`].
#[inline(always)]
fn both_ways(marks: u64, head: usize, size: u16) -> [(u16, u16); 2] {
    let (blocked, apples) = (marks as u32 | 1 << size, (marks >> 32) as u32);
    // The one bit is the wall before the line.
    let before = |bits: u32| ((bits << 1 | 1) << (31 - head)).leading_zeros() as u16;
    let after = |bits: u32| (bits >> (head + 1)).trailing_zeros() as u16;
    [(before(blocked), before(apples) + 1), (after(blocked), after(apples) + 1)]
}

/// The line from the head that a cell is in, if any, and its distance.
#[inline(always)]
fn place_of(cell: Cell, head: Cell) -> (Option<usize>, u16) {
    let line = match (cell.row == head.row, cell.column == head.column) {
        (true, _) if cell.column > head.column => Some(Heading::Right),
        (true, _) => Some(Heading::Left),
        (_, true) if cell.row > head.row => Some(Heading::Down),
        (_, true) => Some(Heading::Up),
        _ => None,
    };
    (line.map(|line| line as usize), cell.distance(head))
}

/// Searches ever wider rings, each in reading order. `None` if they grew longer than the list of apples.
#[inline(never)]
fn look_around(board: &Board, head: Cell) -> Option<Nearest> {
    let (grid, row, column) = (board.grid(), i64::from(head.row), i64::from(head.column));
    for distance in 1..=(board.apple_log().len() / 2).isqrt() as i64 {
        for down in -distance..=distance {
            for across in [down.abs() - distance, distance - down.abs()] {
                if let Some(cell) = Cell::on_board(board.size(), row + down, column + across)
                    && grid.tile(grid.spot(cell)) == Tile::APPLE
                {
                    return Some(Nearest::new(distance as u16, grid.spot(cell)));
                }
            }
        }
    }
    None
}
