//! The observations that are squares of tile codes.

use crate::game::{Board, Grid};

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

#[inline(always)]
fn copy_square(from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
    match side {
        4..8 => copy_row_ends::<4>(from, stride, side, out),
        8..16 => copy_short_rows(from, stride, side, out),
        16..32 => copy_row_ends::<16>(from, stride, side, out),
        32..64 => copy_row_ends::<32>(from, stride, side, out),
        _ => {
            let rows = from.chunks(stride).zip(out.chunks_exact_mut(side));
            rows.for_each(|(from, out)| out.copy_from_slice(&from[..side]));
        }
    }
}

/// One vector a row; the next row overwrites the excess.
#[inline(always)]
fn copy_short_rows(from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
    const WIDE: usize = Grid::SLACK;
    let (from, out) = (&from[..(side - 1) * stride + WIDE], &mut out[..side * side]);
    for row in 0..side - 1 {
        out[row * side..][..WIDE].copy_from_slice(&from[row * stride..][..WIDE]);
    }
    copy_ends::<8>(&from[(side - 1) * stride..][..side], &mut out[(side - 1) * side..]);
}

#[inline(always)]
fn copy_row_ends<const WIDTH: usize>(from: &[u8], stride: usize, side: usize, out: &mut [u8]) {
    for row in 0..side {
        copy_ends::<WIDTH>(&from[row * stride..][..side], &mut out[row * side..][..side]);
    }
}

/// Copies up to twice `WIDTH` bytes in two moves, where a call to `memcpy` would take longer.
#[inline(always)]
fn copy_ends<const WIDTH: usize>(from: &[u8], out: &mut [u8]) {
    out[..WIDTH].copy_from_slice(&from[..WIDTH]);
    out[from.len() - WIDTH..].copy_from_slice(&from[from.len() - WIDTH..]);
}
