//! A bound for many apples: a path through them is a spanning tree, so it is no shorter than the
//! least one. Tolls on the apples, repaid afterwards, push that tree towards being a path.

use super::Solution;
use super::clock::{Clock, Stop};
use crate::game::Cell;

/// Tolls are in this fraction of a step.
const UNIT: i64 = 256;
/// Pairs of apples that one unit of effort may look at.
const PAIRS_PER_EFFORT: usize = 1 << 18;
/// After this many changes of the tolls the bound no longer rises.
const PASSES_MAX: usize = 300;

/// The indices in a set.
pub fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

#[derive(Clone)]
pub struct Tree {
    pub apples: Vec<Cell>,
    tolls: Vec<i64>,
    passes: usize,
    /// Pairs of apples that have been paid for in effort, and not yet looked at.
    credit: usize,
}

impl Tree {
    pub fn new(apples: &[Cell]) -> Self {
        let count = apples.len();
        Self { apples: apples.to_vec(), tolls: vec![0; count], passes: 0, credit: count * count }
    }

    /// Raises the tolls of apples with over two edges, lowers those of leaves, and notes the bound.
    pub fn tighten(
        &mut self,
        best: &mut Solution,
        effort: usize,
        clock: &mut Clock,
    ) -> Result<(), Stop> {
        let count = self.apples.len();
        self.credit += effort * PAIRS_PER_EFFORT.max(256 * count);
        while self.passes < PASSES_MAX && self.credit >= count * count && !best.is_shortest() {
            self.credit -= count * count;
            let mut degrees = vec![0; count];
            let span = self.span(0..count, |apple| degrees[apple] += 1, clock)?;
            let (entry, first) = self.entry(Cell::START, 0..count);
            degrees[first] += 1;
            best.lower_bound = best.lower_bound.max(whole_steps(span + entry));
            let leg = (span + entry).max(0) as f64 / count as f64;
            let change = (0.2 * leg / (1.0 + self.passes as f64 / 8.0)) as i64;
            for (toll, degree) in self.tolls.iter_mut().zip(degrees) {
                *toll += change * (degree - 2);
            }
            self.passes += 1;
        }
        Ok(())
    }

    /// The part of a bound that depends only on the apples, of which there must be some.
    /// `touch` hears of both ends of each edge, and of the path's last apple.
    pub fn span(
        &self,
        apples: impl Iterator<Item = usize>,
        mut touch: impl FnMut(usize),
        clock: &mut Clock,
    ) -> Result<i64, Stop> {
        // Prim's method: each apple outside the tree, with its cheapest edge into it.
        let mut outside: Vec<_> = apples.map(|apple| (i64::MAX, apple, apple)).collect();
        let tolls = outside.iter().map(|&(_, apple, _)| (self.tolls[apple], apple));
        let (last_toll, last) = tolls.clone().min().expect("there are apples");
        let mut total = last_toll - 2 * tolls.map(|(toll, _)| toll).sum::<i64>();
        touch(last);
        let mut newest = outside.swap_remove(0).1;
        while !outside.is_empty() {
            clock.spend(2 * outside.len())?;
            let mut cheapest = (i64::MAX, 0);
            for (index, (cost, apple, link)) in outside.iter_mut().enumerate() {
                let edge = self.edge(self.apples[newest], *apple) + self.tolls[newest];
                if edge < *cost {
                    (*cost, *link) = (edge, newest);
                }
                if *cost < cheapest.0 {
                    cheapest = (*cost, index);
                }
            }
            let (cost, apple, link) = outside.swap_remove(cheapest.1);
            touch(apple);
            touch(link);
            (total, newest) = (total + cost, apple);
        }
        Ok(total)
    }

    /// No snake eats this set of apples, which has this [`Self::span`], in fewer steps.
    pub fn bound(&self, head: Cell, left: u64, span: i64) -> u32 {
        whole_steps(span + self.entry(head, members(left)).0)
    }

    fn entry(&self, head: Cell, apples: impl Iterator<Item = usize>) -> (i64, usize) {
        apples.map(|apple| (self.edge(head, apple), apple)).min().expect("there are apples")
    }

    #[inline]
    fn edge(&self, from: Cell, apple: usize) -> i64 {
        UNIT * i64::from(from.distance(self.apples[apple])) + self.tolls[apple]
    }
}

fn whole_steps(units: i64) -> u32 {
    ((units.max(0) + UNIT - 1) / UNIT) as u32
}
