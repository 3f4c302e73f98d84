//! The moves of a pool's first few envs, and the best and the worst of their recent episodes.

use std::time::{Duration, Instant};

use serde::Deserialize;

use super::Tally;
use crate::env::changes::CELL_BYTES;
use crate::env::{Apples, Episode, Rewards};
use crate::game::{Ending, Heading};
use crate::server::limits::SampleRoom;

pub const FOLLOWED_MAX: usize = 16;
/// Of a longer episode, only this many moves are kept.
pub const MOVES_MAX: usize = 1 << 16;
const RANKED: usize = 4;
/// Episodes compete in rounds, and the last two rounds are the recent ones. A round is over when it
/// has lasted this long and has had this many episodes.
const ROUND: (Duration, u64) = (Duration::from_secs(10), 32);

/// How an episode ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub ending: Ending,
    pub moves: u64,
    pub apples: u32,
}

impl End {
    #[inline(always)]
    pub fn of(episode: &Episode) -> Self {
        let board = &episode.board;
        Self { ending: episode.ending, moves: board.time(), apples: board.length() - 1 }
    }

    pub fn episode_return(self, rewards: &Rewards) -> f64 {
        let mut tally = Tally::default();
        tally.count(self);
        tally.total_return(rewards)
    }
}

/// With its pool's settings, all that it takes to play an episode again.
#[derive(Clone, Default)]
pub struct Sample {
    pub env: usize,
    pub level: u64,
    /// Those that a reset or a curriculum gave this episode, in place of the pool's.
    pub own_apples: Option<Apples>,
    /// One absolute action a move.
    pub moves: Vec<u8>,
    /// `None` while the episode goes on.
    pub end: Option<End>,
}

impl Sample {
    fn apples_bytes(&self) -> u64 {
        match &self.own_apples {
            Some(Apples::Fixed(layout)) => layout.apples().len() as u64 * CELL_BYTES,
            _ => 0,
        }
    }
}

/// A sample, and the memory that it holds of the budget.
struct Kept {
    sample: Sample,
    room: SampleRoom,
}

impl Kept {
    /// Logs a move if there is room. A log that has fallen behind its episode stays as it is.
    fn push(&mut self, heading: Heading, time: u64) {
        let (apples_bytes, moves) = (self.sample.apples_bytes(), &mut self.sample.moves);
        if moves.len() as u64 != time || moves.len() == MOVES_MAX {
            return;
        }
        if moves.len() == moves.capacity() {
            let more = moves.len().max(64);
            if !self.room.fit(apples_bytes + (moves.len() + more) as u64) {
                return;
            }
            moves.reserve_exact(more);
        }
        moves.push(heading as u8);
    }

    fn copy(&mut self) -> Option<Self> {
        let mut room = self.room.another();
        let bytes = self.sample.apples_bytes() + self.sample.moves.len() as u64;
        room.fit(bytes).then(|| Self { sample: self.sample.clone(), room })
    }
}

/// One env. Its two logs swap when an episode ends, so that the usual step allocates nothing.
struct Followed {
    current: Kept,
    /// Whether `current` holds the env's episode from its start.
    is_logging: bool,
    last: Kept,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rank {
    Best,
    Worst,
}

/// The leaders of one round for each [`Rank`], in order. A higher merit comes first.
type Round = [Vec<(Merit, Kept)>; 2];
type Merit = (f64, i64);

pub struct Samples {
    envs: Vec<Followed>,
    /// This round, and the one before.
    rounds: [Round; 2],
    round_began: Instant,
    round_episodes: u64,
}

impl Samples {
    /// Without the moves and the apples, which [`SampleRoom`] accounts for as they come.
    pub fn memory_bytes(num_envs: usize) -> u64 {
        let ranked = 4 * RANKED * size_of::<(Merit, Kept)>();
        (num_envs.min(FOLLOWED_MAX) * size_of::<Followed>() + ranked) as u64
    }

    pub fn new(num_envs: usize, mut room: SampleRoom, now: Instant) -> Self {
        let followed = |env| {
            let sample = Sample { env, ..Sample::default() };
            let mut kept = || Kept { sample: sample.clone(), room: room.another() };
            Followed { current: kept(), is_logging: false, last: kept() }
        };
        let envs = (0..num_envs.min(FOLLOWED_MAX)).map(followed).collect();
        Self { envs, rounds: <_>::default(), round_began: now, round_episodes: 0 }
    }

    pub fn followed(&self) -> usize {
        self.envs.len()
    }

    pub(super) fn start(&mut self, env: usize, level: u64, own_apples: Option<Apples>) {
        let Followed { current: Kept { sample, room }, is_logging, .. } = &mut self.envs[env];
        sample.moves.clear();
        (sample.level, sample.own_apples, sample.end) = (level, own_apples, None);
        *is_logging = room.fit(sample.apples_bytes() + sample.moves.capacity() as u64);
        sample.own_apples.take_if(|_| !*is_logging);
    }

    /// The env has been restored, so its earlier moves are not known.
    pub(super) fn lose_track(&mut self, env: usize) {
        self.envs[env].is_logging = false;
    }

    /// `time` is the number of moves before this one.
    pub(super) fn push(&mut self, env: usize, heading: Heading, time: u64) {
        if let Followed { current, is_logging: true, .. } = &mut self.envs[env] {
            current.push(heading, time);
        }
    }

    pub(super) fn finish(&mut self, env: usize, end: End, rewards: &Rewards, now: Instant) {
        let Followed { current, is_logging, last } = &mut self.envs[env];
        if !std::mem::take(is_logging) || current.sample.moves.is_empty() {
            return;
        }
        current.sample.end = Some(end);
        std::mem::swap(current, last);
        if self.round_episodes >= ROUND.1 && now - self.round_began >= ROUND.0 {
            self.rounds = [Round::default(), std::mem::take(&mut self.rounds[0])];
            (self.round_began, self.round_episodes) = (now, 0);
        }
        self.round_episodes += 1;
        // Of two episodes with the same return, the shorter is both the better win and the worse loss.
        let (value, brevity) = (end.episode_return(rewards), -(end.moves as i64));
        for (leaders, merit) in self.rounds[0].iter_mut().zip([(value, brevity), (-value, brevity)])
        {
            let place =
                leaders.iter().rposition(|(other, _)| *other >= merit).map_or(0, |at| at + 1);
            if place < RANKED
                && let Some(copy) = last.copy()
            {
                leaders.truncate(RANKED - 1);
                leaders.insert(place, (merit, copy));
            }
        }
    }

    /// An env's last whole episode or, until it has one, the episode so far.
    pub fn latest(&self, env: usize) -> Option<&Sample> {
        let Followed { current, is_logging, last } = self.envs.get(env)?;
        last.sample.end.map(|_| &last.sample).or(is_logging.then_some(&current.sample))
    }

    /// Recent episodes, from the very best or the very worst on.
    pub fn ranked(&self, rank: Rank) -> impl Iterator<Item = &Sample> {
        let mut leaders =
            Vec::from_iter(self.rounds.iter().flat_map(|round| &round[rank as usize]));
        leaders.sort_by(|(first, _), (second, _)| {
            second.0.total_cmp(&first.0).then(second.1.cmp(&first.1))
        });
        leaders.into_iter().take(RANKED).map(|(_, kept)| &kept.sample)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::env::{Config, Settings};
    use crate::server::Limits;
    use crate::server::limits::Budget;

    fn play(samples: &mut Samples, moves: u64, apples: u32, now: Instant) {
        samples.start(0, 0, None);
        (0..moves).for_each(|time| samples.push(0, Heading::Right, time));
        let rewards = Config::new(&Settings::default()).unwrap().rewards;
        samples.finish(0, End { ending: Ending::Wall, moves, apples }, &rewards, now);
    }

    fn apples(samples: &Samples, rank: Rank) -> Vec<u32> {
        samples.ranked(rank).map(|sample| sample.end.unwrap().apples).collect()
    }

    #[test]
    fn leaders_last_for_two_rounds() {
        let (budget, start) = (Budget::new(Limits::default()), Instant::now());
        let mut samples = Samples::new(1, SampleRoom::new(&budget), start);
        (0..32).for_each(|count| play(&mut samples, 200, 100 + count * 7 % 32, start));
        (0..32).for_each(|count| play(&mut samples, 200, count, start + ROUND.0));
        assert_eq!(apples(&samples, Rank::Best), [131, 130, 129, 128]);
        assert_eq!(apples(&samples, Rank::Worst), [0, 1, 2, 3]);
        play(&mut samples, 200, 50, start + 2 * ROUND.0);
        assert_eq!(apples(&samples, Rank::Best), [50, 31, 30, 29]);
    }

    #[test]
    fn logs_keep_to_their_part_of_the_budget_and_give_it_back() {
        let budget = Budget::new(Limits { memory_max_mib: Some(1), ..Limits::default() });
        let mut samples = Samples::new(1, SampleRoom::new(&budget), Instant::now());
        play(&mut samples, 2 * MOVES_MAX as u64, 0, Instant::now());
        assert_eq!(samples.latest(0).map(|sample| sample.moves.len()), Some(MOVES_MAX));
        play(&mut samples, 100, 1, Instant::now());
        assert_eq!(budget.memory.used(), (1 << 20) / 16);
        drop(samples);
        assert_eq!(budget.memory.used(), 0);
    }
}
