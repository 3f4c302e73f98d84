//! Five N×N planes of floats, for convolutional networks.

use crate::game::{Board, Spot};

pub const COUNT: usize = 5;
const HEAD: usize = 0;
const BODY: usize = 1;
const TAIL: usize = 2;
const APPLES: usize = 3;
const ORDER: usize = 4;

#[inline]
pub fn write(board: &Board, out: &mut [u8]) {
    out.fill(0);
    let (values, size) = (out.as_chunks_mut().0, usize::from(board.size()));
    let mut set = |plane: usize, spot: Spot, value: f32| {
        values[plane * size * size + board.grid().rank(spot) as usize] = value.to_le_bytes();
    };
    // The value tells the heading, which a snake of one cell could not show otherwise.
    set(HEAD, board.head(), f32::from(board.heading() as u8 + 1) / 4.0);
    set(TAIL, board.tail(), 1.0);
    board.apples().for_each(|spot| set(APPLES, spot, 1.0));
    for (spot, place) in board.snake().zip(1_u32..) {
        set(BODY, spot, 1.0);
        set(ORDER, spot, place as f32 / board.length() as f32);
    }
}
