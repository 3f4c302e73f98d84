//! A short vector of floats from -1 to 1, of one length at every size.

use std::array::from_fn;

use bytemuck::Pod;
use fearless_simd::{Level, Simd, dispatch};

use super::sight::{ListedApples, Sight};
use crate::game::{Board, Cell, Heading};

pub const COUNT: usize = 25;
static ONE_HOT: [[f32; 4]; 4] =
    [[1., 0., 0., 0.], [0., 1., 0., 0.], [0., 0., 1., 0.], [0., 0., 0., 1.]];

/// One board is a long chain of results that wait for each other. So a few boards go through each
/// stage together, and the processor works on several at once.
const GROUP_BOARDS: usize = 8;

/// Draws each board into its row. Directions are up, right, down and left: on the board or, with
/// `heading_up`, as the snake sees it.
pub fn write_each<'a>(
    boards: impl Iterator<Item = (usize, &'a Board)>,
    heading_up: bool,
    rows: &mut [u8],
) {
    dispatch!(Level::new(), simd => write_in_groups(simd, boards, heading_up, rows));
}

#[inline(always)]
fn write_in_groups<'a>(
    simd: impl Simd,
    mut boards: impl Iterator<Item = (usize, &'a Board)>,
    heading_up: bool,
    rows: &mut [u8],
) {
    let (mut apples, mut sights) =
        ([ListedApples::NONE; GROUP_BOARDS], [Sight::BLANK; GROUP_BOARDS]);
    while let Some(first) = boards.next() {
        let (mut group, mut count) = ([first; GROUP_BOARDS], 1);
        for (place, next) in group[1..].iter_mut().zip(&mut boards) {
            (*place, count) = (next, count + 1);
        }
        let group = &group[..count];
        for ((_, board), apples) in group.iter().zip(&mut apples) {
            apples.fill(board.grid(), board.apple_log());
        }
        for (((_, board), apples), sight) in group.iter().zip(&apples).zip(&mut sights) {
            *sight = Sight::of(simd, board, board.grid().cell(board.head()), apples);
        }
        for ((row, board), sight) in group.iter().zip(&sights) {
            write(board, sight, heading_up, &mut rows[row * 4 * COUNT..]);
        }
    }
}

#[inline(always)]
fn write(board: &Board, sight: &Sight, heading_up: bool, out: &mut [u8]) {
    let (grid, size) = (board.grid(), f32::from(board.size()));
    let up = if heading_up { board.heading() } else { Heading::Up };
    let head = grid.cell(board.head());
    let [open_cells, apple_at] =
        [sight.open_cells, sight.apple_at].map(|lines| starting_at(up, lines).map(f32::from));
    let (distance, apple) = sight.nearest.apple().unwrap_or((0, board.head()));
    let [to_apple, to_tail] = [apple, board.tail()].map(|spot| offset(head, grid.cell(spot), up));

    // Groups of four, so that each is one vector instruction.
    let divided =
        |above: [f32; 4], below: [f32; 4]| -> [f32; 4] { from_fn(|i| above[i] / below[i]) };
    let flag = |is_set: bool| if is_set { 1.0 } else { 0.0 };
    let offsets =
        divided([to_apple[0], to_apple[1], to_tail[0], to_tail[1]].map(f32::from), [size; 4]);
    let counts =
        [distance.into(), board.length(), board.apple_count(), 0].map(|count| count as i32 as f32);
    let shares = divided(counts, [2.0 * size, size * size, size * size, size]);
    let signs = to_apple.map(|cells| f32::from(cells.signum()));
    let heading = ONE_HOT[board.heading() as usize];
    let groups: [[f32; 4]; 6] = [
        open_cells.map(|open| flag(open == 0.0)),
        divided(open_cells, [size; 4]),
        divided(from_fn(|line| flag(apple_at[line] <= open_cells[line])), apple_at),
        [offsets[0], offsets[1], signs[0], signs[1]],
        [shares[0], offsets[2], offsets[3], heading[0]],
        [heading[1], heading[2], heading[3], shares[1]],
    ];
    let (first, last) = out[..4 * COUNT].split_at_mut(size_of_val(&groups));
    first.copy_from_slice(bytemuck::bytes_of(&groups));
    last.copy_from_slice(&shares[2].to_le_bytes());
}

/// Values by heading, in the order in which one who faces `up` has them.
#[inline(always)]
fn starting_at<T: Pod>(up: Heading, by_heading: [T; 4]) -> [T; 4] {
    bytemuck::cast(bytemuck::cast::<_, u64>(by_heading).rotate_right(16 * up as u32))
}

/// How far `to` lies up and to the right of `from`, for one who faces `up`.
#[inline(always)]
fn offset(from: Cell, to: Cell, up: Heading) -> [i16; 2] {
    let (north, east) = (from.row as i16 - to.row as i16, to.column as i16 - from.column as i16);
    let [ahead, right, ..] = starting_at(up, [north, east, -north, -east]);
    [ahead, right]
}
