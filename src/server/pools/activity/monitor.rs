//! Tells the metrics and a pool's [`Activity`](super::Activity) what its commands did.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use metrics::{Counter, Histogram, counter, histogram};

use super::directory::Listing;
use super::samples::FOLLOWED_MAX;
use super::tally::EndRecorder;
use super::{Directory, Kind, ending_label};
use crate::env::reset::CheckedReset;
use crate::env::{Apples, Episode, Error, LocalPool, Pool, PoolSpec};
use crate::game::{Ending, Heading};
use crate::server::limits::Budget;

/// One for the process, like the recorder of metrics itself.
static IS_MEASURING: AtomicBool = AtomicBool::new(false);

/// Makes the pools that are created from now on time their steps and count their episodes.
pub fn measure_steps() {
    IS_MEASURING.store(true, Relaxed);
}

/// Where and how a pool is shown.
#[derive(Clone)]
pub struct Label {
    pub directory: Arc<Directory>,
    pub kind: Kind,
    pub name: String,
}

pub struct Monitor {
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

/// The followed envs that a reset covers, each with the apples that the reset gives it.
pub struct WatchedReset(Vec<(usize, Option<Apples>)>);

impl Monitor {
    /// `None` if there are neither metrics nor watchers, so that a step does no work for them.
    pub fn new(
        label: Option<&Label>,
        spec: &PoolSpec,
        pool_bytes: u64,
        budget: &Budget,
    ) -> Result<Option<Self>, Error> {
        let list =
            |label: &Label| label.directory.list(&label.name, label.kind, spec, pool_bytes, budget);
        let listing = label.map(list).transpose()?;
        let episodes =
            |ending| counter!("dummy_snake_episodes_total", "ending" => ending_label(ending));
        let metrics = (IS_MEASURING.load(Relaxed))
            .then(|| (histogram!("dummy_snake_step_seconds"), Ending::ALL.map(episodes)));
        let followed = if listing.is_some() { spec.num_envs.min(FOLLOWED_MAX) } else { 0 };
        Ok((metrics.is_some() || listing.is_some()).then_some(Self { metrics, listing, followed }))
    }

    pub fn before_step(&self, pool: &LocalPool, actions: &[u8]) -> WatchedStep {
        let (mut moves, steering) = ([None; FOLLOWED_MAX], pool.spec().config.actions);
        for (env, episode) in self.episodes(pool).filter(|(_, episode)| !episode.has_ended()) {
            let board = &episode.board;
            moves[env] = Some((steering.steer(board.heading(), actions[env]), board.time()));
        }
        WatchedStep { began: Instant::now(), followed: self.followed, moves }
    }

    pub fn after_step(&self, pool: &LocalPool, step: &WatchedStep, ends: EndRecorder) {
        let now = Instant::now();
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

    pub fn before_reset(&self, checked: &CheckedReset, num_envs: usize) -> WatchedReset {
        let envs = checked.reset.seeds(num_envs).map(|(env, _)| env);
        let own = checked.choices.iter().map(|choice| choice.apples.clone());
        let followed = envs.take_while(|&env| env < self.followed);
        WatchedReset(followed.zip(own.chain(std::iter::repeat(None))).collect())
    }

    pub fn after_reset(&self, pool: &LocalPool, reset: WatchedReset, pool_bytes: u64) {
        let Some(listing) = &self.listing else { return };
        let mut progress = listing.activity.progress();
        progress.memory_bytes = pool_bytes;
        for (env, own_apples) in reset.0 {
            let episode = pool.episode(env).expect("the env has been reset");
            progress.samples.start(
                env,
                episode.level,
                own_apples.or_else(|| curriculum_apples(episode)),
            );
        }
    }

    pub fn after_restore(&self, envs: impl Iterator<Item = usize>, pool_bytes: u64) {
        let Some(listing) = &self.listing else { return };
        let mut progress = listing.activity.progress();
        progress.memory_bytes = pool_bytes;
        envs.filter(|&env| env < self.followed).for_each(|env| progress.samples.lose_track(env));
    }

    fn episodes<'a>(&self, pool: &'a LocalPool) -> impl Iterator<Item = (usize, &'a Episode)> {
        pool.episodes().take(self.followed).enumerate()
    }
}

/// Those that an episode which has just started got in place of the pool's.
fn curriculum_apples(episode: &Episode) -> Option<Apples> {
    episode.curriculum.as_ref()?.apples.clone()
}
