use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::{Plan, Totals};
use crate::agents::{Agent, AgentKind, AnyAgent};
use crate::env::Env;
use crate::game::Ending;
use crate::parallel;

/// An episode takes from nanoseconds to minutes, so parts are sized by how long the last took.
const PART_DURATION: Duration = Duration::from_millis(8);
const PART_MAX_RECORDS: u64 = 8192;

/// How one episode went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub level: u64,
    pub steps: u64,
    pub apples: u32,
    /// `Running` if `max_episode_steps` cut it short.
    pub ending: Ending,
}

/// The results of consecutive episodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    pub first_episode: u64,
    pub totals: Totals,
    /// Empty unless they were asked for.
    pub records: Vec<Record>,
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
        keep_records: bool,
        digest: impl Fn(Part) -> U + Sync,
        mut sink: impl FnMut(Option<U>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (part_episodes, stopped) = (AtomicU64::new(1), AtomicBool::new(false));
        let part_max = if keep_records { PART_MAX_RECORDS } else { u64::from(u32::MAX) };
        let mut rest = self.episodes.clone();
        let ranges = std::iter::from_fn(|| {
            let first = rest.start;
            rest.start = rest.end.min(first + part_episodes.load(Relaxed));
            (first < rest.end).then_some(first..rest.start)
        });
        let work = |episodes: Range<u64>| {
            let (began, count) = (Instant::now(), episodes.end - episodes.start);
            let part = match &mut AnyAgent::new(agent, &self.config) {
                // Its own copy of the loop, since a call through a pointer would cost as much as the step.
                AnyAgent::Random(random) => {
                    self.play_part(episodes, random, keep_records, &stopped)
                }
                other => self.play_part(episodes, other.agent(), keep_records, &stopped),
            };
            let fitting = count as f64 * PART_DURATION.div_duration_f64(began.elapsed());
            part_episodes.store((fitting as u64).clamp(1, part_max.min(2 * count)), Relaxed);
            digest(part)
        };
        parallel::map_in_order(threads, ranges, work, |part| {
            sink(part).inspect_err(|_| stopped.store(true, Relaxed))
        })
    }

    /// Starts an episode of this plan.
    #[inline(always)]
    pub fn start(&self, episode: u64, env: &mut Env, agent: &mut (impl Agent + ?Sized)) {
        env.seed(self.seed_of(episode));
        env.start_with(&self.config, self.level_of(episode), &self.config.apples);
        agent.seed(self.seed_of(episode));
    }

    #[inline(never)]
    fn play_part(
        &self,
        episodes: Range<u64>,
        agent: &mut (impl Agent + ?Sized),
        keep_records: bool,
        stopped: &AtomicBool,
    ) -> Part {
        let mut part = Part { first_episode: episodes.start, ..Part::default() };
        let mut env = Env::new(&self.config, 1, 0);
        for episode in episodes {
            self.start(episode, &mut env, agent);
            while !env.episode().has_ended() {
                if stopped.load(Relaxed) {
                    return part;
                }
                env.step(&self.config, agent.steer(&env.episode().board));
            }
            let (board, level, ending) =
                (&env.episode().board, env.episode().level, env.episode().ending);
            let record = Record { level, steps: board.time(), apples: board.length() - 1, ending };
            part.totals.count(&record);
            if keep_records {
                part.records.push(record);
            }
        }
        part
    }
}
