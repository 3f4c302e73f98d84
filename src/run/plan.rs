use std::ops::Range;

use crate::env::{Config, Error, Settings, fresh_seed, within};

/// Counts and drawn seeds stay below 2^53, so that JSON carries them exactly.
pub const EPISODES_MAX: u64 = 1 << 52;

/// Which episodes to play. Each depends only on its number, never on who plays it or when.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    pub config: Config,
    pub seed: u64,
    pub episodes: Range<u64>,
}

impl Plan {
    /// Without a seed, one is drawn.
    pub fn new(settings: &Settings, episodes: i64, seed: Option<u64>) -> Result<Self, Error> {
        let episodes = 0..within("episodes", episodes, 1..=EPISODES_MAX as i64)?;
        let seed = seed.unwrap_or_else(|| fresh_seed() % EPISODES_MAX);
        Ok(Self { config: Config::new(settings)?, seed, episodes })
    }

    /// The same number of episodes, from number `first` on. Machines can share a run this way.
    pub fn starting_at(self, first: i64) -> Result<Self, Error> {
        let first: u64 = within("first_episode", first, 0..=(EPISODES_MAX - self.count()) as i64)?;
        Ok(Self { episodes: first..first + self.count(), ..self })
    }

    pub fn count(&self) -> u64 {
        self.episodes.end - self.episodes.start
    }

    /// Episode i is the first episode of the seed `seed + i`.
    #[inline]
    pub fn seed_of(&self, episode: u64) -> u64 {
        self.seed.wrapping_add(episode)
    }

    /// Levels that are set are played in order. Otherwise the episode's seed draws one.
    #[inline]
    pub fn level_of(&self, episode: u64) -> Option<u64> {
        self.config.levels.map(|levels| levels.start + episode % levels.count)
    }
}
