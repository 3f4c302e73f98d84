//! Gathers each vector of a window from the board's rows by byte shuffles. The heading only picks
//! their table, so there is no branch to mispredict.
//!
//! A code fits in four bits, so two rows share a register, which halves the shuffles.

use std::arch::x86_64::{
    __m256i, _mm256_and_si256, _mm256_blendv_epi8, _mm256_broadcastsi128_si256, _mm256_or_si256,
    _mm256_set1_epi8, _mm256_setzero_si256, _mm256_shuffle_epi8, _mm256_slli_epi16,
    _mm256_srli_epi16,
};

use bytemuck::{cast, pod_read_unaligned};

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

#[target_feature(enable = "avx2")]
pub fn write_each<'a>(
    boards: impl Iterator<Item = (usize, &'a Board)>,
    side: usize,
    rows: &mut [u8],
) {
    macro_rules! each {
        ($side:literal, $vectors:literal) => {
            for (row, board) in boards {
                let out = &mut rows[row * $side * $side..];
                write_square::<$side, $vectors>(board, board.head().index(), out);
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
                write_in_squares(board, side, &mut rows[row * side * side..]);
            }
        }
    }
}

#[target_feature(enable = "avx2")]
fn write_in_squares(board: &Board, side: usize, out: &mut [u8]) {
    let corners = (0..side).step_by(SIDE_MAX).map(|corner| corner.min(side - SIDE_MAX));
    let from_head = |corner: usize| (corner + SIDE_MAX / 2) as isize - side as isize / 2;
    let mut square = [[0; SIDE_MAX]; SIDE_MAX];
    for top in corners.clone() {
        for left in corners.clone() {
            let centre = index_of(board, from_head(top), from_head(left));
            write_square::<SIDE_MAX, 4>(board, centre, square.as_flattened_mut());
            for (row, codes) in (top..).zip(&square) {
                out[row * side + left..][..SIDE_MAX].copy_from_slice(codes);
            }
        }
    }
}

#[target_feature(enable = "avx2")]
#[inline]
fn write_square<const SIDE: usize, const VECTORS: usize>(
    board: &Board,
    centre: usize,
    out: &mut [u8],
) {
    let (stride, heading) = (board.grid().stride(), board.heading() as usize);
    let corner = centre - SIDE / 2 * (stride + 1);
    let from = &board.grid().codes()[corner..][..(SIDE - 1) * stride + ROW_BYTES];
    let load = |row: usize| {
        _mm256_broadcastsi128_si256(pod_read_unaligned(&from[row * stride..][..ROW_BYTES]))
    };
    let plan = &const { &plans::<SIDE, VECTORS>() }[heading];
    let mut vectors: [__m256i; VECTORS] = [_mm256_setzero_si256(); VECTORS];
    for pair in 0..SIDE.div_ceil(2) {
        let mut codes = load(2 * pair);
        if 2 * pair + 1 < SIDE {
            codes = _mm256_or_si256(codes, _mm256_slli_epi16::<4>(load(2 * pair + 1)));
        }
        for (vector, columns) in vectors.iter_mut().zip(&plan.columns[pair]) {
            *vector = _mm256_or_si256(*vector, _mm256_shuffle_epi8(codes, cast(columns.0)));
        }
    }
    let (out, width) = (&mut out[..SIDE * SIDE], VECTOR_BYTES.min(SIDE * SIDE));
    for (number, pairs) in vectors.into_iter().enumerate() {
        let second = cast(plan.second[number].0);
        let codes = _mm256_blendv_epi8(pairs, _mm256_srli_epi16::<4>(pairs), second);
        let codes = _mm256_and_si256(codes, _mm256_set1_epi8(0xF));
        let seen: [u8; VECTOR_BYTES] = cast(_mm256_shuffle_epi8(cast(CODES[heading].0), codes));
        out[start_of(number, SIDE)..][..width].copy_from_slice(&seen[..width]);
    }
}
