use std::ops::Range;

use super::{
    Apples, ArrayRecorder, Config, Driver, Env, Episode, Error, Finals, Levels, Pool, PoolSpec,
    Recorder, Reset, Restore, Rows, SavedEnv, Start, Step, Workers, fresh_seed, snapshot,
    step_envs,
};

/// A pool in this process.
#[derive(Clone, Debug)]
pub struct LocalPool {
    spec: PoolSpec,
    envs: Vec<Env>,
    workers: Workers,
    observed: bool,
    started: bool,
    sent_actions: Option<Vec<u8>>,
}

/// A [`Start`] that has been checked.
#[derive(Default)]
struct Choice {
    level: Option<u64>,
    apples: Option<Apples>,
}

/// A [`Reset`] that a pool has accepted.
pub(crate) struct CheckedReset<'a> {
    reset: &'a Reset,
    choices: Vec<Choice>,
}

impl CheckedReset<'_> {
    /// Each env that gets apples of its own, and how many.
    pub fn apples(&self) -> impl Iterator<Item = (usize, u32)> {
        (self.reset.starts.iter().zip(&self.choices)).filter_map(|(start, choice)| {
            Some((start.index as usize, choice.apples.as_ref()?.count()))
        })
    }
}

impl LocalPool {
    /// `threads` of `None` means one a core. Small batches stay on the caller's thread anyway.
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
        Self { spec, envs, workers, observed, started: false, sent_actions: None }
    }

    /// The episodes of all envs.
    pub fn episodes(&self) -> Result<impl ExactSizeIterator<Item = &Episode>, Error> {
        self.check_ready()?;
        Ok(self.envs.iter().map(Env::episode))
    }

    fn check_ready(&self) -> Result<(), Error> {
        match (self.started, &self.sent_actions) {
            (false, _) => Err(Error::not_started()),
            (true, Some(_)) => Err(Error::step_in_flight()),
            (true, None) => Ok(()),
        }
    }

    pub(crate) fn check_reset<'a>(&self, reset: &'a Reset) -> Result<CheckedReset<'a>, Error> {
        if self.started || reset.is_partial(self.spec.num_envs) {
            self.check_ready()?;
        }
        Ok(CheckedReset { reset, choices: self.check_starts(&reset.starts)? })
    }

    /// A reset without its arrays.
    pub(crate) fn start(&mut self, CheckedReset { reset, choices }: CheckedReset) {
        let mut choices = choices.into_iter();
        let config = &self.spec.config;
        for (index, seed) in reset.seeds(self.spec.num_envs) {
            let choice = choices.next().unwrap_or_default();
            let env = &mut self.envs[index];
            if let Some(seed) = seed {
                env.seed(seed);
            }
            env.start_with(config, choice.level, choice.apples.as_ref().unwrap_or(&config.apples));
        }
        self.started = true;
    }

    pub(crate) fn check_restore<'a>(
        &self,
        restore: Restore<'a>,
    ) -> Result<Vec<(usize, SavedEnv<'a>)>, Error> {
        let targets = restore.resolve(&self.spec)?;
        if self.started || targets.len() < self.spec.num_envs {
            self.check_ready()?;
        }
        Ok(targets)
    }

    /// Takes a checked restore.
    pub(crate) fn load(&mut self, targets: &[(usize, SavedEnv)], seed: Option<u64>) {
        for (index, saved) in targets {
            self.envs[*index].load(&self.spec.config, saved);
            if let Some(seed) = seed {
                self.envs[*index].redraw(seed.wrapping_add(*index as u64));
            }
        }
        self.started = true;
    }

    fn check_starts(&self, starts: &[Start]) -> Result<Vec<Choice>, Error> {
        if !starts.is_sorted_by(|first, second| first.index < second.index) {
            return Err(Error::Invalid(
                "starts must be in rising order of index, with none repeated".into(),
            ));
        }
        let check = |start: &Start| {
            self.spec.check_index("the index of a start", start.index)?;
            let level = start.level.map(|level| Levels::check("level", level)).transpose();
            let apples = start
                .apples
                .as_ref()
                .map(|apples| Apples::new(self.spec.config.size, apples))
                .transpose();
            let of_env = |error| Error::Invalid(format!("env {}: {error}", start.index));
            Ok(Choice { level: level.map_err(of_env)?, apples: apples.map_err(of_env)? })
        };
        starts.iter().map(check).collect()
    }

    pub(crate) fn check_step(&self, actions: &[u8]) -> Result<(), Error> {
        self.spec.check_step(actions, self.episodes()?)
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
        self.start(self.check_reset(reset)?);
        self.observe(rows)
    }

    fn send(&mut self, actions: &[u8]) -> Result<(), Error> {
        self.check_step(actions)?;
        self.sent_actions = Some(actions.to_vec());
        Ok(())
    }

    fn recv(&mut self, mut rows: Rows) -> Result<Finals, Error> {
        let actions = self.sent_actions.take().ok_or_else(Error::no_step_in_flight)?;
        let mut rest = rows.reborrow();
        let recorders = self.step_recorded(&actions, |spec, envs| {
            ArrayRecorder::new(spec, envs.start, rest.take(spec, envs.len()))
        });
        let finals = recorders.map(|recorder| recorder.ends.finals).collect();
        rows.write_ends(&finals);
        Ok(finals)
    }

    fn observe(&mut self, rows: Rows) -> Result<(), Error> {
        self.check_ready()?;
        self.workers.observe(&self.spec, &self.envs, rows);
        Ok(())
    }

    fn snapshot(&mut self, indices: Option<&[i64]>) -> Result<Vec<u8>, Error> {
        self.check_ready()?;
        let indices = self.spec.check_indices(indices)?;
        Ok(snapshot::write(&self.spec, indices.into_iter().map(|index| &self.envs[index])))
    }

    fn restore(&mut self, restore: Restore) -> Result<(), Error> {
        self.load(&self.check_restore(restore)?, restore.seed);
        Ok(())
    }

    fn episode(&self, index: usize) -> Result<&Episode, Error> {
        self.check_ready()?;
        Ok(self.envs[self.spec.check_index("an index", index as i64)?].episode())
    }
}
