//! A short vector of floats from -1 to 1, of one length at every size.

use crate::game::{Board, Cell, Heading, Tile};

pub const COUNT: usize = 25;

/// Directions are up, right, down and left: on the board or, with `heading_up`, as the snake sees it.
#[inline]
pub fn write(board: &Board, heading_up: bool, out: &mut [u8]) {
    let (grid, size) = (board.grid(), f32::from(board.size()));
    let up = if heading_up { board.heading() } else { Heading::Up };
    let head = grid.cell(board.head());
    let mut values = [0.0_f32; COUNT];

    for side in 0..4 {
        let (open_cells, apple_at) = look(board, Heading::from_quarters(up as u8 + side as u8));
        values[side] = f32::from(open_cells == 0);
        values[4 + side] = f32::from(open_cells) / size;
        values[8 + side] = apple_at.map_or(0.0, |distance| 1.0 / f32::from(distance));
    }
    // Ties go to the first in reading order, since the order of the list is not part of the state.
    let nearest =
        board.apples().map(|spot| grid.cell(spot)).map(|cell| (cell.distance(head), cell)).min();
    if let Some((distance, apple)) = nearest {
        let offset = offset(head, apple, up);
        values[12..14].copy_from_slice(&offset.map(|cells| f32::from(cells) / size));
        values[14..16].copy_from_slice(&offset.map(|cells| f32::from(cells.signum())));
        values[16] = f32::from(distance) / (2.0 * size);
    }
    values[17..19].copy_from_slice(
        &offset(head, grid.cell(board.tail()), up).map(|cells| f32::from(cells) / size),
    );
    values[19 + board.heading() as usize] = 1.0;
    values[23] = board.length() as f32 / (size * size);
    values[24] = board.apple_count() as f32 / (size * size);
    out.copy_from_slice(bytemuck::cast_slice(&values));
}

/// How many cells are open in a straight line from the head, and how far the first apple on it is.
#[inline]
fn look(board: &Board, towards: Heading) -> (u16, Option<u16>) {
    let grid = board.grid();
    let (mut spot, mut open_cells, mut apple_at) = (grid.neighbour(board.head(), towards), 0, None);
    while grid.tile(spot).is_open() {
        open_cells += 1;
        if grid.tile(spot) == Tile::APPLE {
            apple_at = apple_at.or(Some(open_cells));
        }
        spot = grid.neighbour(spot, towards);
    }
    (open_cells, apple_at)
}

/// How far `to` lies up and to the right of `from`, for one who faces `up`.
#[inline]
fn offset(from: Cell, to: Cell, up: Heading) -> [i16; 2] {
    let (north, east) = (from.row as i16 - to.row as i16, to.column as i16 - from.column as i16);
    let along = [north, east, -north, -east];
    [along[up as usize], along[(up as usize + 1) % 4]]
}
