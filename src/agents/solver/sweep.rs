//! The answer that always exists. It enters no cell twice, so it takes under N² steps.

use std::iter::repeat_n;

use crate::game::{Heading, Layout};

/// Crosses the rows that have apples, to the right and to the left in turn, and only as far as
/// this row and the next need.
pub fn sweep(layout: &Layout) -> Vec<Heading> {
    let mut spans = vec![None; usize::from(layout.size())];
    for apple in layout.apples() {
        let (left, right) =
            spans[usize::from(apple.row - 1)].get_or_insert((apple.column, apple.column));
        (*left, *right) = (apple.column.min(*left), apple.column.max(*right));
    }
    let mut rows =
        spans.iter().enumerate().filter_map(|(row, &span)| Some((row, span?))).peekable();
    let (mut moves, mut row, mut column, mut heading) = (Vec::new(), 0, 1u16, Heading::Right);
    while let Some((next_row, (left, right))) = rows.next() {
        let (next_left, next_right) = rows.peek().map_or((left, right), |&(_, span)| span);
        let end = match heading {
            Heading::Right => right.max(next_right),
            _ => left.min(next_left),
        };
        moves.extend(repeat_n(Heading::Down, next_row - row));
        moves.extend(repeat_n(heading, column.abs_diff(end).into()));
        (row, column, heading) = (next_row, end, heading.reversed());
    }
    moves
}
