use std::ops::Range;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::env::{Config, Error, Settings, fresh_seed, within};

/// Counts and the seeds of episodes stay below 2^53, so that JSON carries them exactly.
pub const EPISODES_MAX: u64 = 1 << 52;
/// Keeps this stream apart from that of the level with the same number.
const STREAM: u64 = u64::from_be_bytes(*b"run seed");

/// Which episodes to play. Each depends only on its number, never on who plays it or when.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    pub config: Config,
    pub seed: u64,
    pub episodes: Range<u64>,
    /// The seed of episode 0.
    first_seed: u64,
}

impl Plan {
    /// Without a seed, one is drawn.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a bad setting, or a number of episodes out of range.
    pub fn new(settings: &Settings, episodes: i64, seed: Option<u64>) -> Result<Self, Error> {
        let episodes = 0..within("episodes", episodes, 1..=EPISODES_MAX as i64)?;
        let seed = seed.unwrap_or_else(|| fresh_seed() % EPISODES_MAX);
        // Scrambled, so that runs from nearby seeds share no episodes.
        let first_seed = SplitMix64::seed_from_u64(seed ^ STREAM).next_u64() % EPISODES_MAX;
        Ok(Self { config: Config::new(settings)?, seed, episodes, first_seed })
    }

    /// The one episode whose row has this seed.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a bad setting.
    pub fn of_episode(settings: &Settings, seed: u64) -> Result<Self, Error> {
        Ok(Self { first_seed: seed, ..Self::new(settings, 1, Some(seed))? })
    }

    /// The same number of episodes, from number `first` on. Machines can share a run this way.
    ///
    /// # Errors
    /// [`Error::Invalid`] if `first` is negative, or the last episode would be past the limit.
    pub fn starting_at(self, first: i64) -> Result<Self, Error> {
        let first: u64 = within("first_episode", first, 0..=(EPISODES_MAX - self.count()) as i64)?;
        Ok(Self { episodes: first..first + self.count(), ..self })
    }

    pub fn count(&self) -> u64 {
        self.episodes.end - self.episodes.start
    }

    /// The seed with which an env plays this episode. Consecutive episodes have consecutive seeds.
    #[inline]
    pub fn seed_of(&self, episode: u64) -> u64 {
        self.first_seed.wrapping_add(episode)
    }

    /// Levels that are set are played in order. Otherwise the episode's seed draws one.
    #[inline]
    pub fn level_of(&self, episode: u64) -> Option<u64> {
        self.config.levels.map(|levels| levels.start + episode % levels.count)
    }
}
