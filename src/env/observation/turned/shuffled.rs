//! Gathers each vector of a window from the board's rows by byte shuffles. The heading only picks
//! their table, so there is no branch to mispredict.
//!
//! A code fits in four bits, so two rows share a register, which halves the shuffles.

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, u8x16, u8x32, u16x16};

use super::{Board, Heading, Tile, index_of, on_board};

const ROW_BYTES: usize = 16;
const VECTOR_BYTES: usize = 32;
/// A larger window is put together from squares of this side.
const SIDE_MAX: usize = 11;
/// In a shuffle, this gives a zero.
const NOTHING: u8 = 0x80;

/// Aligned, so that no load straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Shuffle([u8; VECTOR_BYTES]);

impl Shuffle {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u8x32<S> {
        u8x32::load_array_ref(simd, &self.0)
    }
}

/// For each heading, what each code becomes.
const CODES: &[Shuffle; 4] = &{
    let mut codes = [Shuffle([0; VECTOR_BYTES]); 4];
    let mut entry = 0;
    while entry < 4 * VECTOR_BYTES {
        let (heading, lane) = (entry / VECTOR_BYTES, entry % VECTOR_BYTES);
        let tile = Tile((lane % ROW_BYTES) as u8);
        codes[heading].0[lane] = tile.seen_facing(Heading::ALL[heading]).0;
        entry += 1;
    }
    codes
};

/// Where a vector starts in a square. The last one overlaps the one before it.
const fn start_of(vector: usize, side: usize) -> usize {
    let last = (side * side).saturating_sub(VECTOR_BYTES);
    if vector * VECTOR_BYTES < last { vector * VECTOR_BYTES } else { last }
}

/// How to gather a square for one heading.
#[derive(Clone, Copy)]
struct Plan<const VECTORS: usize> {
    /// For each pair of the board's rows, the columns that each vector takes from it.
    columns: [[Shuffle; VECTORS]; SIDE_MAX.div_ceil(2)],
    /// The top bit is set where a vector takes the second row of a pair.
    second: [Shuffle; VECTORS],
}

const fn plans<const SIDE: usize, const VECTORS: usize>() -> [Plan<VECTORS>; 4] {
    let blank = [Shuffle([NOTHING; VECTOR_BYTES]); VECTORS];
    let mut plans = [Plan { columns: [blank; SIDE_MAX.div_ceil(2)], second: blank }; 4];
    let (radius, mut entry) = (SIDE as isize / 2, 0);
    while entry < 4 * VECTORS * VECTOR_BYTES {
        let (heading, vector, lane) = (entry % 4, entry / 4 % VECTORS, entry / 4 / VECTORS);
        let cell = start_of(vector, SIDE) + lane;
        if cell < SIDE * SIDE {
            let (behind, right) =
                ((cell / SIDE) as isize - radius, (cell % SIDE) as isize - radius);
            let (south, east) = on_board(Heading::ALL[heading], behind, right);
            let row = (south + radius) as usize;
            plans[heading].columns[row / 2][vector].0[lane] = (east + radius) as u8;
            plans[heading].second[vector].0[lane] = (row as u8 % 2) << 7;
        }
        entry += 1;
    }
    plans
}

/// Only what is inlined into `vectorize` is compiled for the vector instructions.
pub fn write_each<'a>(
    simd: impl Simd,
    boards: impl Iterator<Item = (usize, &'a Board)>,
    side: usize,
    rows: &mut [u8],
) {
    simd.vectorize(
        #[inline(always)]
        move || write_by_side(simd, boards, side, rows),
    );
}

#[inline(always)]
fn write_by_side<'a>(
    simd: impl Simd,
    boards: impl Iterator<Item = (usize, &'a Board)>,
    side: usize,
    rows: &mut [u8],
) {
    macro_rules! each {
        ($side:literal, $vectors:literal) => {
            for (row, board) in boards {
                let out = &mut rows[row * $side * $side..];
                write_square::<$side, $vectors, _>(simd, board, board.head().index(), out);
            }
        };
    }
    match side {
        3 => each!(3, 1),
        5 => each!(5, 1),
        7 => each!(7, 2),
        9 => each!(9, 3),
        SIDE_MAX => each!(11, 4),
        _ => {
            for (row, board) in boards {
                write_in_squares(simd, board, side, &mut rows[row * side * side..]);
            }
        }
    }
}

#[inline(always)]
fn write_in_squares(simd: impl Simd, board: &Board, side: usize, out: &mut [u8]) {
    let corners = (0..side).step_by(SIDE_MAX).map(|corner| corner.min(side - SIDE_MAX));
    let from_head = |corner: usize| (corner + SIDE_MAX / 2) as isize - side as isize / 2;
    let mut square = [[0; SIDE_MAX]; SIDE_MAX];
    for top in corners.clone() {
        for left in corners.clone() {
            let centre = index_of(board, from_head(top), from_head(left));
            write_square::<SIDE_MAX, 4, _>(simd, board, centre, square.as_flattened_mut());
            for (row, codes) in (top..).zip(&square) {
                out[row * side + left..][..SIDE_MAX].copy_from_slice(codes);
            }
        }
    }
}

#[inline(always)]
fn write_square<const SIDE: usize, const VECTORS: usize, S: Simd>(
    simd: S,
    board: &Board,
    centre: usize,
    out: &mut [u8],
) {
    let (stride, heading) = (board.grid().stride(), board.heading() as usize);
    let corner = centre - SIDE / 2 * (stride + 1);
    let from = &board.grid().codes()[corner..][..(SIDE - 1) * stride + ROW_BYTES];
    let plan = &const { &plans::<SIDE, VECTORS>() }[heading];
    let mut vectors = [u8x32::splat(simd, 0); VECTORS];
    for pair in 0..SIDE.div_ceil(2) {
        let mut codes = load_row(simd, &from[2 * pair * stride..]);
        if 2 * pair + 1 < SIDE {
            codes |= load_row(simd, &from[(2 * pair + 1) * stride..]) << 4;
        }
        let codes: u8x32<S> = codes.bitcast();
        for (vector, columns) in vectors.iter_mut().zip(&plan.columns[pair]) {
            *vector |= codes.swizzle_dyn_within_blocks(columns.load(simd));
        }
    }
    let (out, width) = (&mut out[..SIDE * SIDE], VECTOR_BYTES.min(SIDE * SIDE));
    for (number, pairs) in vectors.into_iter().enumerate() {
        let is_second = plan.second[number].load(simd).bitcast::<i8x32<S>>().simd_lt(0);
        let codes = is_second.select((pairs.bitcast::<u16x16<S>>() >> 4).bitcast(), pairs) & 0xF;
        let seen = CODES[heading].load(simd).swizzle_dyn_within_blocks(codes).to_array();
        out[start_of(number, SIDE)..][..width].copy_from_slice(&seen[..width]);
    }
}

/// The start of a row, in each half of a vector. x86-64 has no shift for lanes of one byte.
#[inline(always)]
fn load_row<S: Simd>(simd: S, row: &[u8]) -> u16x16<S> {
    u8x32::block_splat(u8x16::from_slice(simd, &row[..ROW_BYTES])).bitcast()
}
