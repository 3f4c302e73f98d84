//! The order in which to eat apples that do not come back.

use smallvec::SmallVec;

use crate::game::{Board, Cell};

/// Among more apples than this, ordering them costs too much for what it saves.
pub const APPLES_MAX: u32 = 64;
/// How many of the closest apples a tour is started from.
const STARTS: usize = 3;

/// The head, then the apples.
type Tour = SmallVec<[Cell; 32]>;

/// The first apple of a short tour of them all, by distances on an empty board.
pub fn first_apple(board: &Board) -> Option<Cell> {
    let grid = board.grid();
    let head = grid.cell(board.head());
    let mut cells: Tour = board.apples().map(|spot| grid.cell(spot)).collect();
    cells.sort_unstable_by_key(|&cell| (cell.distance(head), cell));
    cells.insert(0, head);
    let tours = (1..cells.len()).take(STARTS).map(|start| {
        let mut tour = cells.clone();
        tour.swap(1, start);
        chain_nearest(&mut tour[1..]);
        while reverse_stretches(&mut tour) | move_stretches(&mut tour) {}
        (tour.windows(2).map(|leg| i32::from(leg[0].distance(leg[1]))).sum::<i32>(), tour[1])
    });
    tours.min_by_key(|&(length, first)| (length, first.distance(head))).map(|(_, first)| first)
}

fn chain_nearest(tour: &mut [Cell]) {
    for next in 1..tour.len() {
        let nearest = (next..tour.len()).min_by_key(|&index| tour[next - 1].distance(tour[index]));
        tour.swap(next, nearest.unwrap_or(next));
    }
}

/// The distance between two stops. Going on past the end is free.
fn leg(tour: &[Cell], from: usize, to: usize) -> i32 {
    tour.get(to).map_or(0, |cell| cell.distance(tour[from]).into())
}

/// One round of 2-opt. Tells whether the tour got shorter.
fn reverse_stretches(tour: &mut [Cell]) -> bool {
    let mut improved = false;
    for first in 1..tour.len() {
        for last in first + 1..tour.len() {
            let old = leg(tour, first - 1, first) + leg(tour, last, last + 1);
            if leg(tour, first - 1, last) + leg(tour, first, last + 1) < old {
                tour[first..=last].reverse();
                improved = true;
            }
        }
    }
    improved
}

/// One round of Or-opt, which moves up to three stops elsewhere. Tells whether the tour got shorter.
fn move_stretches(tour: &mut [Cell]) -> bool {
    let mut improved = false;
    for first in 1..tour.len() {
        for last in first..tour.len().min(first + 3) {
            let saved = leg(tour, first - 1, first) + leg(tour, last, last + 1)
                - leg(tour, first - 1, last + 1);
            let pays = |&after: &usize| {
                leg(tour, after, first) + leg(tour, last, after + 1) - leg(tour, after, after + 1)
                    < saved
            };
            match (0..first - 1).chain(last + 1..tour.len()).find(pays) {
                Some(after) if after < first => {
                    tour[after + 1..=last].rotate_right(last + 1 - first)
                }
                Some(after) => tour[first..=after].rotate_left(last + 1 - first),
                None => continue,
            }
            improved = true;
        }
    }
    improved
}
