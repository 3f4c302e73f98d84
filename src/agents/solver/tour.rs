//! Short orders in which to eat the apples, for a snake without a body.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::SeedableRng;

use super::clock::{Clock, Stop};
use crate::env::below;
use crate::game::Cell;

const NEIGHBOURS: usize = 8;
const TRIES_PER_APPLE_AND_EFFORT: usize = 64;
/// Among few apples, longer annealing finds nothing new.
const EFFORT_MAX_PER_APPLE: usize = 4;

pub struct Tours {
    /// The start, and then the apples.
    cells: Vec<Cell>,
    neighbours: Vec<Vec<usize>>,
    /// Indices of `cells`. The start stays first.
    order: Vec<usize>,
    /// Where each cell is in `order`.
    places: Vec<usize>,
    rng: SplitMix64,
}

impl Tours {
    /// Begins with the tour that always goes on to the nearest apple.
    pub fn new(apples: &[Cell], clock: &mut Clock) -> Result<Self, Stop> {
        let cells = [&[Cell::START], apples].concat();
        let count = cells.len();
        let (mut neighbours, mut places) = (vec![Vec::new(); count], vec![usize::MAX; count]);
        let (mut order, mut next) = (Vec::new(), Some(0));
        while let Some(here) = next {
            clock.spend(4 * count)?;
            places[here] = order.len();
            order.push(here);
            let (mut near, mut unvisited) = (Vec::new(), (u16::MAX, None));
            let mut reach = u16::MAX;
            for (other, cell) in cells.iter().enumerate() {
                let distance = cell.distance(cells[here]);
                if distance < reach && other != here {
                    let rank = near.partition_point(|&(nearer, _)| nearer <= distance);
                    near.insert(rank, (distance, other));
                    near.truncate(NEIGHBOURS);
                    reach = near.get(NEIGHBOURS - 1).map_or(reach, |&(last, _)| last);
                }
                if distance < unvisited.0 && places[other] == usize::MAX {
                    unvisited = (distance, Some(other));
                }
            }
            neighbours[here] = near.into_iter().map(|(_, other)| other).collect();
            next = unvisited.1;
        }
        Ok(Self { cells, neighbours, order, places, rng: SplitMix64::seed_from_u64(0) })
    }

    /// Shakes up the tour and lets it settle, and gives the apples in their new order.
    pub fn anneal(&mut self, effort: usize, clock: &mut Clock) -> Result<Vec<Cell>, Stop> {
        let count = self.cells.len();
        let length: f64 = (1..count).map(|place| f64::from(self.gap(place - 1, place))).sum();
        let stages = TRIES_PER_APPLE_AND_EFFORT * effort.min(EFFORT_MAX_PER_APPLE * count);
        for stage in 0..stages {
            // The last quarter is cold, and undoes what crossings are left.
            let warmth = (0.75 - stage as f64 / stages as f64).max(0.0);
            let heat = 2.0 * warmth * length / count as f64;
            for place in 0..count {
                let chance = self.draw(1024) as f64 / 1024.0;
                let moved = self.try_change(place, (heat * chance * chance) as i32);
                clock.spend(30 + moved)?;
            }
        }
        Ok(self.order[1..].iter().map(|&index| self.cells[index]).collect())
    }

    /// Draws a change that joins the cell at `place` to a neighbour, and makes it unless it adds
    /// more than `tolerance`. Gives the number of cells that moved.
    fn try_change(&mut self, place: usize, tolerance: i32) -> usize {
        let last = self.order.len() - 1;
        let rank = self.draw(NEIGHBOURS.min(last));
        let other = self.places[self.neighbours[self.order[place]][rank]];
        let (low, high) = (place.min(other), place.max(other));
        match self.draw(8) {
            0 | 1 => self.try_reversal(low + 1, high, tolerance),
            2 | 3 => self.try_reversal(low, high - 1, tolerance),
            4 => self.try_reversal(place + 1, last, tolerance),
            kind => {
                let after = other.saturating_sub(self.draw(2));
                self.try_shift(place, last.min(place + kind - 5), after, tolerance)
            }
        }
    }

    fn try_reversal(&mut self, first: usize, last: usize, tolerance: i32) -> usize {
        if first == 0 || first >= last {
            return 0;
        }
        let added = self.gap(first - 1, last) + self.gap(first, last + 1);
        if added - self.gap(first - 1, first) - self.gap(last, last + 1) > tolerance {
            return 0;
        }
        self.order[first..=last].reverse();
        self.note_places(first, last)
    }

    /// Moves a stretch of the tour to just behind `after`, whichever way round is shorter.
    fn try_shift(&mut self, first: usize, last: usize, after: usize, tolerance: i32) -> usize {
        if first == 0 || (first - 1..=last).contains(&after) {
            return 0;
        }
        let forwards = self.gap(after, first) + self.gap(last, after + 1);
        let backwards = self.gap(after, last) + self.gap(first, after + 1);
        let cut =
            self.gap(first - 1, first) + self.gap(last, last + 1) + self.gap(after, after + 1);
        if forwards.min(backwards) + self.gap(first - 1, last + 1) - cut > tolerance {
            return 0;
        }
        if backwards < forwards {
            self.order[first..=last].reverse();
        }
        if after < first {
            self.order[after + 1..=last].rotate_right(last + 1 - first);
            self.note_places(after + 1, last)
        } else {
            self.order[first..=after].rotate_left(last + 1 - first);
            self.note_places(first, after)
        }
    }

    fn note_places(&mut self, first: usize, last: usize) -> usize {
        (first..=last).for_each(|place| self.places[self.order[place]] = place);
        last + 1 - first
    }

    /// The cost between two places. The tour may end anywhere, so beyond its end is free.
    #[inline]
    fn gap(&self, from: usize, to: usize) -> i32 {
        self.order.get(to).map_or(0, |&to| cost(self.cells[self.order[from]], self.cells[to]))
    }

    fn draw(&mut self, bound: usize) -> usize {
        below(&mut self.rng, bound as u64) as usize
    }
}

/// Steps, and a little of the straight distance. Steps alone charge nothing for many of the tours
/// that cross themselves, which a long snake cannot follow.
#[inline]
fn cost(from: Cell, to: Cell) -> i32 {
    let (rows, columns) = (from.row.abs_diff(to.row), from.column.abs_diff(to.column));
    let straight = (f32::from(rows).powi(2) + f32::from(columns).powi(2)).sqrt();
    64 * i32::from(rows + columns) + (32.0 * straight) as i32
}
