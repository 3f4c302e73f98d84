//! The window turned so that the snake heads up, with its direction codes turned too.

mod shuffled;

use crate::game::{Board, Heading, Tile};
use crate::platform::processor::byte_shuffles;

/// Draws the window of each board into its row.
#[inline(always)]
pub fn write_each<'a>(
    boards: impl Iterator<Item = (usize, &'a Board)>,
    radius: u16,
    rows: &mut [u8],
) {
    let side = 2 * usize::from(radius) + 1;
    // They make a step of 4,096 windows about twice as fast.
    if let Some(simd) = byte_shuffles() {
        return shuffled::write_each(simd, boards, side, rows);
    }
    for (row, board) in boards {
        write_by_cell(board, side, &mut rows[row * side * side..][..side * side]);
    }
}

/// How far south and east a place lies that a snake sees this far behind it and to its right.
#[inline(always)]
const fn on_board(heading: Heading, behind: isize, right: isize) -> (isize, isize) {
    let along = [behind, right, -behind, -right];
    (along[heading as usize], along[(heading as usize + 1) % 4])
}

/// The same, as an index into the board's codes.
#[inline(always)]
fn index_of(board: &Board, behind: isize, right: isize) -> usize {
    let (south, east) = on_board(board.heading(), behind, right);
    board.head().index().wrapping_add_signed(south * board.grid().stride() as isize + east)
}

fn write_by_cell(board: &Board, side: usize, out: &mut [u8]) {
    let radius = side as isize / 2;
    for (out, behind) in out.chunks_exact_mut(side).zip(-radius..) {
        for (code, right) in out.iter_mut().zip(-radius..) {
            *code = board.grid().codes()[index_of(board, behind, right)];
        }
    }
    out.iter_mut().for_each(|code| *code = Tile(*code).seen_facing(board.heading()).0);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The public tests see only the way that their processor takes.
    #[test]
    fn every_way_to_turn_a_window_gives_the_same_codes() {
        use Heading::{Down, Left, Right, Up};
        for radius in 1..=18 {
            let (mut board, side) = (Board::new(5, radius), 2 * usize::from(radius) + 1);
            (1..25).for_each(|rank| board.place_apple(board.grid().nth_spot(rank)));
            for heading in [Right, Right, Right, Down, Down, Down, Left, Left, Up, Up, Right] {
                board.advance(heading);
                let (mut fast, mut plain) = (vec![0xFF; side * side], vec![0; side * side]);
                write_each([(0, &board)].into_iter(), radius, &mut fast);
                write_by_cell(&board, side, &mut plain);
                assert_eq!(fast, plain, "radius {radius}, heading {heading:?}");
            }
        }
    }
}
