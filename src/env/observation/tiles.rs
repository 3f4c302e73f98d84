//! The observations that are squares of tile codes.

use crate::game::{Board, Grid, Heading, Tile};

#[inline(always)]
pub fn write_grid(board: &Board, out: &mut [u8]) {
    let grid = board.grid();
    let from = &grid.codes()[grid.origin().index()..];
    match grid.size() {
        // With a constant side, the default grid unrolls into plain vector moves.
        12 => copy_square(from, grid.stride(), 12, out),
        size => copy_square(from, grid.stride(), size.into(), out),
    }
}

#[inline(always)]
pub fn write_window(board: &Board, radius: u16, out: &mut [u8]) {
    let (grid, radius) = (board.grid(), usize::from(radius));
    let corner = board.head().index() - radius * (grid.stride() + 1);
    copy_square(&grid.codes()[corner..], grid.stride(), 2 * radius + 1, out);
}

/// The window turned so that the snake heads up, with its direction codes turned too.
pub fn write_turned_window(board: &Board, radius: u16, out: &mut [u8]) {
    let (grid, heading) = (board.grid(), board.heading());
    let step = |towards: Heading| {
        grid.neighbour(board.head(), towards).0 as isize - board.head().0 as isize
    };
    let (down, right) = (-step(heading), step(Heading::from_quarters(heading as u8 + 1)));
    let corner = board.head().0 as isize - radius as isize * (down + right);
    for (row, out) in out.chunks_exact_mut(2 * usize::from(radius) + 1).enumerate() {
        for (column, code) in out.iter_mut().enumerate() {
            *code = grid.codes()[(corner + row as isize * down + column as isize * right) as usize];
        }
    }
    out.iter_mut().for_each(|code| *code = Tile(*code).seen_facing(heading).0);
}

#[inline(always)]
fn copy_square(from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
    const WIDE: usize = Grid::SLACK;
    let (from, out) = (&from[..(side - 1) * stride + side.max(WIDE)], &mut out[..side * side]);
    for row in 0..side {
        let (from, out) = (&from[row * stride..], &mut out[row * side..]);
        if side <= WIDE && out.len() >= WIDE {
            // One vector a row; the next row overwrites the excess.
            out[..WIDE].copy_from_slice(&from[..WIDE]);
        } else {
            out[..side].copy_from_slice(&from[..side]);
        }
    }
}
