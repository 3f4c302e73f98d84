use std::ops::Range;

use bytes::Bytes;

use super::curriculum::CheckedChange;
use super::phase::Phase;
use super::recorder::{ArrayRecorder, Recorder};
use super::reset::{CheckedReset, reserve_apples};
use super::snapshot::{self, CheckedRestore};
use super::stepping::{Driver, step_envs};
use crate::env::{
    Config, CurriculumChange, Env, Episode, Error, Finals, Pool, PoolSpec, Reset, Restore, Rows,
    Step, Workers, fresh_seed,
};

/// A pool in this process.
#[derive(Clone, Debug)]
pub struct LocalPool {
    spec: PoolSpec,
    envs: Vec<Env>,
    workers: Workers,
    observed: bool,
    phase: Phase,
}

impl LocalPool {
    /// `threads` of `None` means one a core. Small batches stay on the caller's thread anyway.
    ///
    /// # Errors
    /// If `threads` is out of range, or the envs do not fit in memory.
    pub fn new(spec: PoolSpec, threads: Option<i64>) -> Result<Self, Error> {
        spec.check_memory()?;
        Ok(Self::build(spec, Workers::new(threads)?, true, fresh_seed()))
    }

    /// A pool that is not `observed` has smaller boards, and must never fill [`Rows`].
    /// `seed` serves the envs that no reset seeds.
    pub(crate) fn build(spec: PoolSpec, workers: Workers, observed: bool, seed: u64) -> Self {
        let env =
            |index| Env::new(&spec.config, spec.margin(observed), seed.wrapping_add(index as u64));
        let envs = (0..spec.num_envs).map(env).collect();
        Self { spec, envs, workers, observed, phase: Phase::New }
    }

    pub(crate) fn check_reset<'a>(&self, reset: &'a Reset) -> Result<CheckedReset<'a>, Error> {
        self.phase.check_start(reset.count(self.spec.num_envs), self.spec.num_envs)?;
        reset.check(&self.spec)
    }

    /// A reset without its arrays.
    pub(crate) fn start(&mut self, checked: &CheckedReset) -> Result<(), Error> {
        reserve_apples(&mut self.envs, checked.apples())?;
        // The step may start episodes, and so decides which levels come next.
        if let Phase::Stepping(actions) = self.phase.clone() {
            self.step_recorded(&actions, |_, _| ()).for_each(drop);
        }
        for (index, seed, choice) in checked.starts(self.spec.num_envs) {
            let env = &mut self.envs[index];
            if let Some(seed) = seed {
                env.seed(seed);
            }
            env.start_with(&self.spec.config, choice.level, choice.apples.as_ref());
        }
        self.phase = Phase::Ready;
        Ok(())
    }

    pub(crate) fn check_restore<'a>(
        &self,
        restore: Restore<'a>,
    ) -> Result<CheckedRestore<'a>, Error> {
        let checked = restore.check(&self.spec)?;
        self.phase.check_start(checked.targets.len(), self.spec.num_envs)?;
        Ok(checked)
    }

    pub(crate) fn load(&mut self, checked: &CheckedRestore) -> Result<(), Error> {
        reserve_apples(&mut self.envs, checked.apples())?;
        for (index, saved) in &checked.targets {
            self.envs[*index].load(&self.spec.config, saved).expect("the state has been checked");
            if let Some(seed) = checked.seed {
                self.envs[*index].redraw(seed.wrapping_add(*index as u64));
            }
        }
        self.phase = Phase::Ready;
        Ok(())
    }

    pub(crate) fn check_curriculum(
        &self,
        change: &CurriculumChange,
    ) -> Result<CheckedChange, Error> {
        self.phase.check_at_rest()?;
        change.check(&self.spec)
    }

    pub(crate) fn change_curriculum(&mut self, checked: &CheckedChange) -> Result<(), Error> {
        reserve_apples(&mut self.envs, checked.apples())?;
        checked.apply(&mut self.envs);
        Ok(())
    }

    #[cfg(feature = "server")]
    pub(crate) fn episodes(&self) -> impl Iterator<Item = &Episode> {
        self.envs.iter().map(Env::episode)
    }

    pub(crate) fn check_step(&self, actions: &[u8]) -> Result<(), Error> {
        self.phase.check_ready()?;
        self.spec.check_step(actions, self.envs.iter().map(Env::episode))
    }

    /// Takes a checked step, and fills the rows. Each range of envs also gets a `second` recorder.
    pub(crate) fn step_observed<R: Recorder + Send>(
        &mut self,
        actions: &[u8],
        mut rows: Rows,
        second: impl Fn(&Range<usize>) -> R,
    ) -> (Finals, Vec<R>) {
        let (mut rest, mut seconds) = (rows.reborrow(), Vec::new());
        let recorders = self.step_recorded(actions, |spec, envs| {
            (ArrayRecorder::new(spec, envs.start, rest.take(spec, envs.len())), second(&envs))
        });
        let finals = recorders.map(|(arrays, second)| {
            seconds.push(second);
            arrays.ends.finals
        });
        let finals = finals.collect();
        rows.write_ends(&finals);
        (finals, seconds)
    }

    /// Takes a checked step. Each thread tells a recorder of its own, made for its range of envs.
    pub(crate) fn step_recorded<'a, R: Recorder + Send>(
        &'a mut self,
        actions: &'a [u8],
        mut recorder: impl FnMut(&'a PoolSpec, Range<usize>) -> R,
    ) -> impl Iterator<Item = R> {
        let spec = &self.spec;
        let shard_envs = self.workers.shard_envs(spec.num_envs, spec.step_nanos(self.observed));
        let mut shards: Vec<_> = (self.envs.chunks_mut(shard_envs).zip((0..).step_by(shard_envs)))
            .map(|(envs, first)| {
                let range = first..first + envs.len();
                (envs, &actions[range.clone()], recorder(spec, range))
            })
            .collect();
        Workers::run(&mut shards, |(envs, actions, recorder)| {
            step_envs(spec, envs, &mut Rules { config: &spec.config, actions }, recorder);
        });
        shards.into_iter().map(|(_, _, recorder)| recorder)
    }
}

/// Drives real envs with an agent's actions.
struct Rules<'a> {
    config: &'a Config,
    actions: &'a [u8],
}

impl Driver<Env> for Rules<'_> {
    #[inline(always)]
    fn step(&mut self, row: usize, env: &mut Env) -> Step {
        env.step(
            self.config,
            self.config.actions.steer(env.episode().board.heading(), self.actions[row]),
        )
    }

    #[inline(always)]
    fn start(&mut self, env: &mut Env) {
        env.start(self.config);
    }
}

impl Pool for LocalPool {
    fn spec(&self) -> &PoolSpec {
        &self.spec
    }

    fn reset(&mut self, reset: &Reset, rows: Rows) -> Result<(), Error> {
        self.start(&self.check_reset(reset)?)?;
        self.observe(rows)
    }

    fn send(&mut self, actions: &[u8]) -> Result<(), Error> {
        self.check_step(actions)?;
        self.phase = Phase::Stepping(Bytes::copy_from_slice(actions));
        Ok(())
    }

    fn recv(&mut self, rows: Rows) -> Result<Finals, Error> {
        let actions = self.phase.sent_actions()?;
        self.phase = Phase::Ready;
        Ok(self.step_observed(&actions, rows, |_| ()).0)
    }

    fn step(&mut self, actions: &[u8], rows: Rows) -> Result<Finals, Error> {
        self.check_step(actions)?;
        Ok(self.step_observed(actions, rows, |_| ()).0)
    }

    fn observe(&mut self, rows: Rows) -> Result<(), Error> {
        self.phase.check_ready()?;
        self.workers.observe(&self.spec, &self.envs, rows);
        Ok(())
    }

    fn snapshot(&mut self, indices: Option<&[i64]>) -> Result<Vec<u8>, Error> {
        self.phase.check_ready()?;
        let indices = self.spec.check_indices(indices)?;
        snapshot::save(&self.spec, indices.iter().map(|&index| &self.envs[index]))
    }

    fn restore(&mut self, restore: Restore) -> Result<(), Error> {
        self.load(&self.check_restore(restore)?)
    }

    fn set_curriculum(&mut self, change: &CurriculumChange) -> Result<(), Error> {
        self.change_curriculum(&self.check_curriculum(change)?)
    }

    fn episode(&self, index: usize) -> Result<&Episode, Error> {
        self.phase.check_ready()?;
        Ok(self.envs[self.spec.check_index("an index", index as i64)?].episode())
    }
}
