//! Tells the metrics and a pool's [`Activity`](super::Activity) what its commands did.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use metrics::{Counter, Histogram, counter, describe_histogram, histogram};
use metrics_exporter_prometheus::PrometheusHandle;

use super::directory::Listing;
use super::samples::FOLLOWED_MAX;
use super::tally::EndRecorder;
use super::{Label, ending_label};
use crate::env::reset::CheckedReset;
use crate::env::snapshot::CheckedRestore;
use crate::env::{Apples, Episode, Error, LocalPool, Pool, PoolSpec};
use crate::game::{Ending, Heading};
use crate::server::limits::Budget;

/// One for the process, like the recorder of metrics itself.
static IS_MEASURING: AtomicBool = AtomicBool::new(false);

pub const STEP_BUCKETS_SECS: [f64; 13] =
    [1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0];
/// Timings pile up until they are sorted into their buckets, whether or not anybody scrapes.
const UPKEEP_PERIOD: Duration = Duration::from_secs(1);

/// Makes the pools that are created from now on time their steps and count their episodes.
pub fn measure_steps(metrics: PrometheusHandle) {
    describe_histogram!("dummy_snake_step_seconds", "The time that one step of a pool takes");
    IS_MEASURING.store(true, Relaxed);
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(UPKEEP_PERIOD).await;
            metrics.run_upkeep();
        }
    });
}

pub struct Monitor {
    pub label: Label,
    env_steps: Counter,
    metrics: Option<(Histogram, [Counter; Ending::ALL.len()])>,
    listing: Option<Listing>,
    /// How many envs, from the first on, have their moves logged.
    followed: usize,
}

/// A step that is being taken.
pub struct WatchedStep {
    began: Instant,
    followed: usize,
    /// Where each followed env that moves is going, and its moves until now.
    moves: [Option<(Heading, u64)>; FOLLOWED_MAX],
}

impl WatchedStep {
    pub fn recorder(&self, envs: &std::ops::Range<usize>) -> EndRecorder {
        EndRecorder::new(envs, self.followed)
    }
}

impl Monitor {
    pub fn new(
        label: Label,
        spec: &PoolSpec,
        pool_bytes: u64,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let listing = label.list(spec, pool_bytes, budget)?;
        let episodes =
            |ending| counter!("dummy_snake_episodes_total", "ending" => ending_label(ending));
        let metrics = (IS_MEASURING.load(Relaxed))
            .then(|| (histogram!("dummy_snake_step_seconds"), Ending::ALL.map(episodes)));
        let followed = if listing.is_some() { spec.num_envs.min(FOLLOWED_MAX) } else { 0 };
        Ok(Self {
            label,
            env_steps: counter!("dummy_snake_env_steps_total"),
            metrics,
            listing,
            followed,
        })
    }

    /// `None` if there are neither metrics nor watchers, so that the step does no work for them.
    pub fn before_step(&self, pool: &LocalPool, actions: &[u8]) -> Option<WatchedStep> {
        self.env_steps.increment(actions.len() as u64);
        if self.metrics.is_none() && self.listing.is_none() {
            return None;
        }
        let (mut moves, steering) = ([None; FOLLOWED_MAX], pool.spec().config.actions);
        for (env, episode) in self.episodes(pool).filter(|(_, episode)| !episode.has_ended()) {
            let board = &episode.board;
            moves[env] = Some((steering.steer(board.heading(), actions[env]), board.time()));
        }
        Some(WatchedStep { began: Instant::now(), followed: self.followed, moves })
    }

    pub fn after_step(&self, pool: &LocalPool, step: &WatchedStep, ends: Vec<EndRecorder>) {
        let (now, ends) =
            (Instant::now(), ends.into_iter().reduce(EndRecorder::join).unwrap_or_default());
        if let Some((seconds, episodes)) = &self.metrics {
            seconds.record(now - step.began);
            let ended = episodes.iter().zip(ends.tally.endings).filter(|(_, count)| *count > 0);
            ended.for_each(|(counter, count)| counter.increment(count));
        }
        let Some(listing) = &self.listing else { return };
        let (spec, mut progress) = (pool.spec(), listing.activity.progress());
        progress.history.add(spec.num_envs as u64, ends.tally, now);
        let samples = &mut progress.samples;
        for (env, moved) in step.moves.iter().enumerate() {
            if let Some((heading, time)) = *moved {
                samples.push(env, heading, time);
            }
        }
        for (env, end) in ends.followed {
            samples.finish(env, end, &spec.config.rewards, now);
        }
        for (env, episode) in self.episodes(pool).filter(|(_, episode)| episode.board.time() == 0) {
            samples.start(env, episode.level, curriculum_apples(episode));
        }
    }

    pub fn after_reset(&self, pool: &LocalPool, reset: &CheckedReset, pool_bytes: u64) {
        let Some(listing) = &self.listing else { return };
        let mut progress = listing.activity.progress();
        progress.memory_bytes = pool_bytes;
        let starts = reset.starts(pool.spec().num_envs);
        for (env, _, choice) in starts.take_while(|(env, ..)| *env < self.followed) {
            let episode = pool.episode(env).expect("the env has been reset");
            let own_apples = choice.apples.clone().or_else(|| curriculum_apples(episode));
            progress.samples.start(env, episode.level, own_apples);
        }
    }

    pub fn after_restore(&self, restore: &CheckedRestore, pool_bytes: u64) {
        let Some(listing) = &self.listing else { return };
        let mut progress = listing.activity.progress();
        progress.memory_bytes = pool_bytes;
        let followed = restore.targets.iter().filter(|(env, _)| *env < self.followed);
        followed.for_each(|(env, _)| progress.samples.lose_track(*env));
    }

    fn episodes<'a>(&self, pool: &'a LocalPool) -> impl Iterator<Item = (usize, &'a Episode)> {
        pool.episodes().take(self.followed).enumerate()
    }
}

/// Those that an episode which has just started got in place of the pool's.
fn curriculum_apples(episode: &Episode) -> Option<Apples> {
    episode.curriculum.as_ref()?.apples.clone()
}
