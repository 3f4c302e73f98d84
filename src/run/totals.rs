//! Exact counts, so that the same episodes give the same summary however they are split up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Record;

const SMALL_VALUES: u64 = 1024;

/// How often each value came up. It takes about d²/2 steps to see d distinct ones, so this stays
/// small over any run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    small: Vec<u64>,
    large: BTreeMap<u64, u64>,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, value: u64, count: u64) {
        match usize::try_from(value).ok().and_then(|index| self.small.get_mut(index)) {
            Some(slot) => *slot += count,
            None => self.add_new(value, count),
        }
    }

    #[cold]
    fn add_new(&mut self, value: u64, count: u64) {
        if value < SMALL_VALUES {
            self.small.resize(value as usize, 0);
            self.small.push(count);
        } else {
            *self.large.entry(value).or_default() += count;
        }
    }

    /// Each value with its count, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> {
        let small = (0..).zip(self.small.iter().copied()).filter(|&(_, count)| count > 0);
        small.chain(self.large.iter().map(|(&value, &count)| (value, count)))
    }

    pub fn sum(&self) -> u64 {
        self.iter().map(|(value, count)| value * count).sum()
    }
}

impl Extend<(u64, u64)> for Tally {
    fn extend<I: IntoIterator<Item = (u64, u64)>>(&mut self, counts: I) {
        counts.into_iter().for_each(|(value, count)| self.add(value, count));
    }
}

/// All that a summary needs to know of some episodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub steps: Tally,
    pub apples: Tally,
    /// By the number of the ending.
    pub endings: [u64; 5],
}

impl Totals {
    #[inline(always)]
    pub fn count(&mut self, record: &Record) {
        self.steps.add(record.steps, 1);
        self.apples.add(record.apples.into(), 1);
        self.endings[record.ending as usize] += 1;
    }

    pub fn add(&mut self, other: &Self) {
        self.steps.extend(other.steps.iter());
        self.apples.extend(other.apples.iter());
        self.endings.iter_mut().zip(other.endings).for_each(|(count, more)| *count += more);
    }

    pub fn episodes(&self) -> u64 {
        self.endings.iter().sum()
    }
}
