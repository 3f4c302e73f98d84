//! The Held-Karp table: the best order of every set of apples, for a snake without a body.

use super::clock::{Clock, Stop};
use super::distance::{self, ByHeading};
use super::tree::members;
use crate::game::{Cell, Heading};

/// The table then takes 16 MiB, and doubles with each further apple.
pub const APPLES_MAX: usize = 16;

pub struct Orders {
    apples: Vec<Cell>,
    /// By the set of apples that are left, and the apple that has just been eaten.
    onward: Vec<ByHeading>,
}

impl Orders {
    pub fn new(size: u16, apples: &[Cell], clock: &mut Clock) -> Result<Self, Stop> {
        let count = apples.len();
        let mut orders = Self { apples: apples.to_vec(), onward: vec![[0; 4]; count << count] };
        let all = (1 << count) - 1;
        for left in 0..all {
            clock.spend(4 * count * count)?;
            for eaten in members(all & !left) {
                let cell = apples[eaten];
                orders.onward[left as usize * count + eaten] =
                    distance::onward(size, cell, |heading| orders.bound(cell, heading, left));
            }
        }
        Ok(orders)
    }

    /// No snake eats this set of apples in fewer steps.
    #[inline]
    pub fn bound(&self, head: Cell, heading: Heading, left: u64) -> u32 {
        let starting_with = |first: usize| {
            let onward = &self.onward[(left as usize ^ 1 << first) * self.apples.len() + first];
            distance::by_way_of(head, heading, self.apples[first], onward)
        };
        members(left).map(starting_with).min().unwrap_or(0)
    }
}
