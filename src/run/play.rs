use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Plan, Totals};
use crate::agents::{Agent, AgentKind, AnyAgent};
use crate::env::{Env, Episode};
use crate::game::Ending;
use crate::parallel;
use crate::script::{MoveLog, TURNS_MAX};

/// An episode takes from nanoseconds to minutes, so parts are sized by how long the last took.
const PART_DURATION: Duration = Duration::from_millis(8);
const PART_MAX_RECORDS: u64 = 8192;
/// The moves of one part, unless a single episode has more.
const PART_MAX_MOVES: u64 = 1 << 20;

/// How much a run keeps of each episode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    Totals,
    Records,
    /// The records, and each episode's moves.
    Moves,
}

/// How one episode went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub level: u64,
    pub steps: u64,
    pub apples: u32,
    /// `Running` if `max_episode_steps` cut it short.
    pub ending: Ending,
}

impl Record {
    #[inline(always)]
    pub fn of(Episode { board, level, ending, .. }: &Episode) -> Self {
        Self { level: *level, steps: board.time(), apples: board.length() - 1, ending: *ending }
    }
}

/// The results of consecutive episodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    pub first_episode: u64,
    pub totals: Totals,
    /// Empty unless they were asked for.
    pub records: Vec<Record>,
    /// With [`Keep::Moves`], what a [`MoveLog`] gives for each record.
    pub scripts: Vec<String>,
}

impl Plan {
    /// Plays the episodes, and gives `sink` what `digest` makes of each part, in order.
    ///
    /// `digest` runs on the playing threads. `sink` also gets `None` now and then while it waits.
    /// When it fails, all threads stop within a step.
    ///
    /// # Errors
    /// The first error of `sink`.
    pub fn play<U: Send, E>(
        &self,
        agent: AgentKind,
        threads: usize,
        keep: Keep,
        digest: impl Fn(Part) -> U + Sync,
        mut sink: impl FnMut(Option<U>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (part_episodes, stopped) = (AtomicU64::new(1), AtomicBool::new(false));
        let part_max = match keep {
            Keep::Totals => u64::from(u32::MAX),
            Keep::Records => PART_MAX_RECORDS,
            Keep::Moves => (PART_MAX_MOVES / self.episode_moves_max()).clamp(1, PART_MAX_RECORDS),
        };
        let mut rest = self.episodes.clone();
        let ranges = std::iter::from_fn(|| {
            let first = rest.start;
            rest.start = rest.end.min(first + part_episodes.load(Relaxed));
            (first < rest.end).then_some(first..rest.start)
        });
        let work = |episodes: Range<u64>| {
            let (began, count) = (Instant::now(), episodes.end - episodes.start);
            let part = match &mut AnyAgent::new(agent, &self.config) {
                any if keep == Keep::Moves => {
                    self.play_part::<true>(episodes, any.agent(), keep, &stopped)
                }
                // Its own copy of the loop, since a call through a pointer would cost as much as the step.
                AnyAgent::Random(random) => {
                    self.play_part::<false>(episodes, random, keep, &stopped)
                }
                other => self.play_part::<false>(episodes, other.agent(), keep, &stopped),
            };
            let fitting = count as f64 * PART_DURATION.div_duration_f64(began.elapsed());
            part_episodes.store((fitting as u64).clamp(1, part_max.min(2 * count)), Relaxed);
            digest(part)
        };
        parallel::map_in_order(threads, ranges, work, |part| {
            sink(part).inspect_err(|_| stopped.store(true, Relaxed))
        })
    }

    /// The most moves that one part holds with [`Keep::Moves`].
    pub fn part_moves_max(&self) -> u64 {
        self.episode_moves_max().max(PART_MAX_MOVES)
    }

    fn episode_moves_max(&self) -> u64 {
        let config = &self.config;
        let apples =
            if config.respawn { u32::from(config.size).pow(2) } else { config.apples.count() };
        let until_timeout = config.max_idle_steps.saturating_mul(u64::from(apples) + 1);
        until_timeout.min(config.max_episode_steps).min(TURNS_MAX as u64)
    }

    /// Starts an episode of this plan.
    #[inline(always)]
    pub fn start(&self, episode: u64, env: &mut Env) {
        env.seed(self.seed_of(episode));
        env.start_with(&self.config, self.level_of(episode), None);
    }

    #[inline(never)]
    fn play_part<const WITH_MOVES: bool>(
        &self,
        episodes: Range<u64>,
        agent: &mut (impl Agent + ?Sized),
        keep: Keep,
        stopped: &AtomicBool,
    ) -> Part {
        let mut part = Part { first_episode: episodes.start, ..Part::default() };
        let (mut env, mut moves) = (Env::new(&self.config, 1, 0), MoveLog::default());
        for episode in episodes {
            self.start(episode, &mut env);
            agent.seed(self.seed_of(episode));
            while !env.episode().has_ended() {
                if stopped.load(Relaxed) {
                    return part;
                }
                env.step(&self.config, agent.steer(&env.episode().board));
                if WITH_MOVES {
                    moves.push(env.episode().board.heading());
                }
            }
            let record = Record::of(env.episode());
            part.totals.count(&record);
            if keep != Keep::Totals {
                part.records.push(record);
            }
            if WITH_MOVES {
                part.scripts.push(moves.take());
            }
        }
        part
    }
}
