//! A short vector of floats from -1 to 1, of one length at every size.

use super::sight::Sight;
use crate::game::{Board, Cell, Heading};

pub const COUNT: usize = 25;

/// Directions are up, right, down and left: on the board or, with `heading_up`, as the snake sees it.
#[inline]
pub fn write(board: &Board, heading_up: bool, out: &mut [u8]) {
    let (grid, size) = (board.grid(), f32::from(board.size()));
    let up = if heading_up { board.heading() } else { Heading::Up };
    let head = grid.cell(board.head());
    let mut values = [0.0_f32; COUNT];

    let sight = Sight::of(board, head);
    for side in 0..4 {
        let line = (up as usize + side) % 4;
        let (open_cells, apple_at) = (sight.open_cells[line], sight.apple_at[line]);
        values[side] = f32::from(open_cells == 0);
        values[4 + side] = f32::from(open_cells) / size;
        values[8 + side] = f32::from(apple_at <= open_cells) / f32::from(apple_at);
    }
    if let Some((distance, apple)) = sight.nearest_apple() {
        let offset = offset(head, grid.cell(apple), up);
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

/// How far `to` lies up and to the right of `from`, for one who faces `up`.
#[inline]
fn offset(from: Cell, to: Cell, up: Heading) -> [i16; 2] {
    let (north, east) = (from.row as i16 - to.row as i16, to.column as i16 - from.column as i16);
    let along = [north, east, -north, -east];
    [along[up as usize], along[(up as usize + 1) % 4]]
}
