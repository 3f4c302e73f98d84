//! Distances for a snake that cannot reverse, but has no body. They never exceed the real ones.

use std::collections::VecDeque;
use std::sync::LazyLock;

use crate::game::{Cell, Heading, Turn};

/// Steps, by the heading on arrival.
pub type ByHeading = [u32; 4];

/// Stands for no way at all, and can still be added to.
const FAR: u32 = 1 << 30;
/// Rows or columns beyond this many change no detour.
const NEAR: i32 = 2;

/// Steps beyond the Manhattan distance, by rows, columns, first heading and heading on arrival.
type Detours = Vec<Vec<[ByHeading; 4]>>;

static DETOURS: LazyLock<Detours> = LazyLock::new(|| detours(NEAR));

/// Searches a plane without walls, for every goal up to `near` rows and columns away.
fn detours(near: i32) -> Detours {
    let side = 2 * near as usize + 1;
    let mut table = vec![vec![[[FAR; 4]; 4]; side]; side];
    for first in Heading::ALL {
        let mut seen = std::collections::HashSet::new();
        let mut queue = VecDeque::from([(0i32, 0i32, first, 0)]);
        while let Some((row, column, heading, steps)) = queue.pop_front() {
            let reach = row.abs().max(column.abs());
            if reach > near + 2 || !seen.insert((row, column, heading)) {
                continue;
            }
            if reach <= near {
                let goal = &mut table[(row + near) as usize][(column + near) as usize];
                goal[first as usize][heading as usize] =
                    steps - row.unsigned_abs() - column.unsigned_abs();
            }
            for next in Turn::ALL.map(|turn| heading.turned(turn)) {
                let (down, right) = next.shift();
                queue.push_back((
                    row + i32::from(down),
                    column + i32::from(right),
                    next,
                    steps + 1,
                ));
            }
        }
    }
    table
}

/// The detours from one cell to another, by first heading and heading on arrival.
#[inline]
fn detours_between(from: Cell, to: Cell) -> &'static [ByHeading; 4] {
    let index = |from, to| ((i32::from(to) - i32::from(from)).clamp(-NEAR, NEAR) + NEAR) as usize;
    &DETOURS[index(from.row, to.row)][index(from.column, to.column)]
}

/// The fewest steps to `apple` and onward, given what is left after each way of arriving there.
#[inline]
pub fn by_way_of(from: Cell, heading: Heading, apple: Cell, onward: &ByHeading) -> u32 {
    let detours = &detours_between(from, apple)[heading as usize];
    let rest = detours.iter().zip(onward).map(|(detour, onward)| detour + onward);
    u32::from(from.distance(apple)) + rest.fold(FAR, u32::min)
}

/// What is left after each way of arriving on `cell`. No snake arrives from inside a wall.
#[inline]
pub fn onward(size: u16, cell: Cell, mut steps: impl FnMut(Heading) -> u32) -> ByHeading {
    Heading::ALL.map(|heading| {
        let (down, right) = heading.shift();
        let (row, column) = (cell.row as i16 - down, cell.column as i16 - right);
        Cell::on_board(size, row.into(), column.into()).map_or(FAR, |_| steps(heading))
    })
}

/// A bound that is good on crowded boards: the farthest apple must be reached, and on a chessboard
/// only every second step lands on a given colour.
pub fn plain_bound(head: Cell, apples: impl Iterator<Item = Cell>) -> u32 {
    let (mut farthest, mut by_colour) = (0, [0u32; 2]);
    for distance in apples.map(|apple| head.distance(apple)) {
        farthest = distance.max(farthest);
        by_colour[usize::from(distance % 2)] += 1;
    }
    (2 * by_colour[0]).max((2 * by_colour[1]).saturating_sub(1)).max(farthest.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_far_goal_has_the_detours_of_a_near_one() {
        let centre = Cell { row: 8, column: 8 };
        for (row, goals) in (1..).zip(detours(7)) {
            for (column, searched) in (1..).zip(goals) {
                assert_eq!(*detours_between(centre, Cell { row, column }), searched);
            }
        }
    }
}
