//! Sums over the episodes that have ended.

use std::ops::{AddAssign, Range};

use super::End;
use crate::env::recorder::Recorder;
use crate::env::{Episode, Rewards};
use crate::game::Ending;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Episodes, by the number of their [`Ending`].
    pub endings: [u64; Ending::ALL.len()],
    pub moves: u64,
    pub apples: u64,
}

/// An episode that is over while its game is running was cut by `max_episode_steps`.
pub fn ending_label(ending: Ending) -> &'static str {
    if ending == Ending::Running { "step_limit" } else { ending.name() }
}

impl Tally {
    #[inline(always)]
    pub fn count(&mut self, end: End) {
        self.endings[end.ending as usize] += 1;
        self.moves += end.moves;
        self.apples += u64::from(end.apples);
    }

    pub fn episodes(&self) -> u64 {
        self.endings.iter().sum()
    }

    pub fn total_return(&self, rewards: &Rewards) -> f64 {
        let of = |ending: Ending| self.endings[ending as usize];
        let crashes = of(Ending::Wall) + of(Ending::Body);
        rewards.total(self.moves, self.apples, crashes, of(Ending::Cleared))
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.endings.iter_mut().zip(other.endings).for_each(|(sum, more)| *sum += more);
        self.moves += other.moves;
        self.apples += other.apples;
    }
}

/// Tallies the episodes that end in one step.
#[derive(Default)]
pub struct EndRecorder {
    first_env: usize,
    followed_rows: usize,
    pub tally: Tally,
    /// The followed envs whose episodes ended.
    pub followed: Vec<(usize, End)>,
}

impl EndRecorder {
    /// The first `followed` envs of a pool are those whose moves are logged.
    pub fn new(envs: &Range<usize>, followed: usize) -> Self {
        let followed_rows = followed.saturating_sub(envs.start);
        Self { first_env: envs.start, followed_rows, ..Self::default() }
    }

    pub fn join(mut self, other: Self) -> Self {
        self.tally += other.tally;
        self.followed.extend(other.followed);
        self
    }
}

impl Recorder for EndRecorder {
    const HEARS_ENDS: bool = true;

    #[inline(always)]
    fn ended(&mut self, row: usize, episode: &Episode) {
        let end = End::of(episode);
        self.tally.count(end);
        if row < self.followed_rows {
            self.followed.push((self.first_env + row, end));
        }
    }
}
