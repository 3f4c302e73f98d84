//! One pool on the server. Each request is checked, then given its memory, and only then applied.

use std::ops::Range;
use std::sync::Arc;

use super::NewPool;
use super::activity::{EndRecorder, Label, Monitor};
use super::memory::{PoolMemory, check_restorable};
use super::reply_cache::{CommandId, ReplyCache};
use crate::env::changes::ChangeRecorder;
use crate::env::recorder::Recorder;
use crate::env::{
    Batch, Changes, Config, CurriculumChange, Episode, Error, Finals, LocalPool, Pool, PoolSpec,
    Reset, Restore, Workers, fresh_seed, snapshot,
};
use crate::game::Heading;
use crate::server::limits::{Budget, Need, RequestContext, Share};
use crate::tasks::TaskEnv;

/// Bounds on an env as plain lists, and on each cell in them.
const STATE_BYTES: u64 = 96;
const STATE_CELL_BYTES: u64 = 8;
/// An env in the lists of those that a curriculum changes.
const LISTED_ENV_BYTES: usize = 40;

/// How a pool's replies describe its envs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Arrays,
    /// For a client that keeps a copy of the boards, and draws the observations itself.
    Changes,
}

/// A request that changes a pool.
#[derive(Clone, Copy, Hash)]
pub enum Command<'a> {
    Reset(&'a Reset),
    Step(&'a [u8]),
    Restore(Restore<'a>),
    SetCurriculum(&'a CurriculumChange),
}

/// The reply to a command, in the pool's [`Output`].
#[derive(Clone)]
pub enum Update {
    Arrays(Arc<Batch>, Arc<Finals>),
    Changes(Changes),
}

pub struct HostedPool {
    pool: LocalPool,
    /// The arrays of the last reply, which the next overwrites. `None` with [`Output::Changes`].
    batch: Option<Arc<Batch>>,
    replies: ReplyCache,
    memory: PoolMemory,
    _place: Share,
    env_steps: metrics::Counter,
    label: Option<Label>,
    monitor: Option<Monitor>,
}

impl HostedPool {
    pub(super) fn new(
        spec: PoolSpec,
        new: &NewPool,
        label: Option<Label>,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let _place = budget.admit_pool(spec.num_envs)?;
        let memory = PoolMemory::new(&spec, new.output, new.recoverable, budget)?;
        let monitor = Monitor::new(label.as_ref(), &spec, memory.bytes(), budget)?;
        let batch = (new.output == Output::Arrays).then(|| Batch::new(&spec).into());
        let seed = new.seed.unwrap_or_else(fresh_seed);
        let pool = LocalPool::build(spec, Workers::new(None)?, batch.is_some(), seed);
        let env_steps = metrics::counter!("dummy_snake_env_steps_total");
        Ok(Self {
            pool,
            batch,
            replies: ReplyCache::default(),
            memory,
            _place,
            env_steps,
            label,
            monitor,
        })
    }

    /// Gives a pool without arrays new envs of another spec, which then need a reset.
    pub fn rebuild(&mut self, spec: PoolSpec, budget: &Budget) -> Result<(), Error> {
        let workers = Workers::new(None)?;
        let memory = PoolMemory::new(&spec, Output::Changes, false, budget)?;
        self.monitor = Monitor::new(self.label.as_ref(), &spec, memory.bytes(), budget)?;
        self.memory = memory;
        self.pool = LocalPool::build(spec, workers, false, fresh_seed());
        Ok(())
    }

    pub fn spec(&self) -> &PoolSpec {
        self.pool.spec()
    }

    pub fn has_arrays(&self) -> bool {
        self.batch.is_some()
    }

    /// Roughly how long a step takes.
    pub fn step_nanos(&self) -> u64 {
        self.spec().step_nanos(self.has_arrays()) * self.spec().num_envs as u64
    }

    /// The same for any other request, about this many envs. A snake or its apples may cover a board.
    pub fn board_nanos(&self, envs: usize) -> u64 {
        self.step_nanos() + 10 * u64::from(self.spec().config.size).pow(2) * envs as u64
    }

    /// Applies a command, unless its `sequence` shows that it repeats the last. 0 is no number.
    pub fn apply(
        &mut self,
        command: Command,
        sequence: u64,
        context: &mut RequestContext,
    ) -> Result<Update, Error> {
        let id = CommandId::new(sequence, command);
        if let Some(id) = id
            && let Some(reply) = self.replies.find(id)?
        {
            return self.memory.reserve_update(context).map(|()| reply);
        }
        let update = match command {
            Command::Reset(reset) => self.reset(reset, context)?,
            Command::Step(actions) => {
                self.pool.check_step(actions)?;
                self.memory.reserve_step(context)?;
                // Nothing can fail now, and letting go of the old reply saves a copy of its arrays.
                self.replies.0.take_if(|_| id.is_some());
                self.step(actions)
            }
            Command::Restore(restore) => self.restore(restore, context)?,
            Command::SetCurriculum(change) => self.set_curriculum(change, context)?,
        };
        if let Some(id) = id {
            self.replies.0 = Some((id, update.clone()));
        }
        Ok(update)
    }

    /// Checks a reset that is to be applied later, and reserves its apples.
    pub fn prepare_reset(&mut self, reset: &Reset, context: &RequestContext) -> Result<(), Error> {
        let checked = self.pool.check_reset(reset)?;
        self.memory.fit_apples(self.pool.spec(), checked.apples(), context.budget())
    }

    fn reset(&mut self, reset: &Reset, context: &mut RequestContext) -> Result<Update, Error> {
        let checked = self.pool.check_reset(reset)?;
        self.memory.fit_apples(self.pool.spec(), checked.apples(), context.budget())?;
        self.memory.reserve_update(context)?;
        let num_envs = self.spec().num_envs;
        let watched = self.monitor.as_ref().map(|monitor| monitor.before_reset(&checked, num_envs));
        self.pool.start(checked)?;
        if let Some((monitor, watched)) = self.monitor.as_ref().zip(watched) {
            monitor.after_reset(&self.pool, watched, self.memory.bytes());
        }
        if let Some(batch) = self.redraw()? {
            return Ok(Update::Arrays(batch, Arc::default()));
        }
        let mut recorder = ChangeRecorder::for_envs(0);
        for (index, _) in reset.seeds(num_envs) {
            recorder.started(index, self.pool.episode(index)?);
        }
        Ok(Update::Changes(ChangeRecorder::join([recorder])))
    }

    fn step(&mut self, actions: &[u8]) -> Update {
        self.env_steps.increment(actions.len() as u64);
        let (pool, batch) = (&mut self.pool, self.batch.as_mut());
        let Some(monitor) = &self.monitor else {
            return step_with(pool, batch, actions, |_| (), drop);
        };
        let (watched, mut ends) = (monitor.before_step(pool, actions), EndRecorder::default());
        let update = step_with(
            pool,
            batch,
            actions,
            |envs| watched.recorder(envs),
            |part| ends.absorb(part),
        );
        monitor.after_step(pool, &watched, ends);
        update
    }

    fn restore(&mut self, restore: Restore, context: &mut RequestContext) -> Result<Update, Error> {
        context.reserve(restore.checking_bytes(self.spec()), Need::REQUEST)?;
        let checked = self.pool.check_restore(restore)?;
        self.memory.fit_apples(self.pool.spec(), checked.apples(), context.budget())?;
        if checked.has_curriculum() {
            self.memory.fit_steps(context.budget())?;
        }
        if self.has_arrays() {
            self.memory.reserve_update(context)?;
        }
        self.pool.load(&checked)?;
        if let Some(monitor) = &self.monitor {
            monitor.after_restore(checked.targets.iter().map(|(env, _)| *env), self.memory.bytes());
        }
        let arrays = self.redraw()?.map(|batch| Update::Arrays(batch, Arc::default()));
        Ok(arrays.unwrap_or(Update::Changes(Changes::default())))
    }

    fn set_curriculum(
        &mut self,
        change: &CurriculumChange,
        context: &mut RequestContext,
    ) -> Result<Update, Error> {
        context.reserve((self.spec().num_envs * LISTED_ENV_BYTES) as u64, Need::REQUEST)?;
        let checked = self.pool.check_curriculum(change)?;
        self.memory.fit_apples(self.pool.spec(), checked.apples(), context.budget())?;
        self.memory.fit_steps(context.budget())?;
        self.pool.change_curriculum(&checked).map(|()| Update::Changes(Changes::default()))
    }

    /// Reserves a reply that repeats an earlier update.
    pub fn reserve_update(&self, context: &mut RequestContext) -> Result<(), Error> {
        self.memory.reserve_update(context)
    }

    /// The arrays of the envs as they stand, if the pool has arrays.
    pub fn observe(&mut self, context: &mut RequestContext) -> Result<Option<Arc<Batch>>, Error> {
        if self.has_arrays() {
            self.memory.reserve_update(context)?;
        }
        self.redraw()
    }

    fn redraw(&mut self) -> Result<Option<Arc<Batch>>, Error> {
        if let Some(batch) = &mut self.batch {
            self.pool.observe(Arc::make_mut(batch).rows())?;
        }
        Ok(self.batch.clone())
    }

    pub fn episode(&self, index: usize) -> Result<&Episode, Error> {
        self.pool.episode(index)
    }

    /// These envs, or all, with room reserved for a reply that lists their cells.
    pub fn episodes(
        &self,
        indices: Option<&[i64]>,
        context: &mut RequestContext,
    ) -> Result<Vec<(usize, &Episode)>, Error> {
        let (indices, mut bytes) = (self.spec().check_indices(indices)?, 0);
        for &index in &indices {
            let board = &self.episode(index)?.board;
            bytes +=
                STATE_BYTES + STATE_CELL_BYTES * u64::from(board.length() + board.apple_count());
        }
        self.memory.reserve_reply(bytes, context)?;
        indices.into_iter().map(|index| Ok((index, self.episode(index)?))).collect()
    }

    pub fn snapshot(
        &mut self,
        indices: Option<&[i64]>,
        context: &mut RequestContext,
    ) -> Result<Vec<u8>, Error> {
        let chosen = self.spec().check_indices(indices)?;
        let episodes: Result<Vec<_>, _> =
            chosen.into_iter().map(|index| self.episode(index)).collect();
        self.memory.reserve_reply(snapshot::bytes(self.spec(), episodes?.into_iter()), context)?;
        let snapshot = self.pool.snapshot(indices)?;
        let named = indices.map_or(0, <[i64]>::len);
        check_restorable(snapshot.len() as u64, named, "save fewer at a time", context.budget())?;
        Ok(snapshot)
    }
}

/// Takes a checked step. Each range of envs gets a `second` recorder, which goes to `collect`.
fn step_with<R: Recorder + Send>(
    pool: &mut LocalPool,
    batch: Option<&mut Arc<Batch>>,
    actions: &[u8],
    second: impl Fn(&Range<usize>) -> R,
    mut collect: impl FnMut(R),
) -> Update {
    let Some(batch) = batch else {
        let both = |_, envs: Range<usize>| (ChangeRecorder::for_envs(envs.len()), second(&envs));
        let changes = pool.step_recorded(actions, both).map(|(changes, second)| {
            collect(second);
            changes
        });
        return Update::Changes(ChangeRecorder::join(changes));
    };
    let finals = pool.step_observed_with(actions, Arc::make_mut(batch).rows(), second, collect);
    Update::Arrays(batch.clone(), finals.into())
}

/// For a pool of one env that has been reset, and has absolute actions and no arrays.
impl TaskEnv for HostedPool {
    fn config(&self) -> &Config {
        &self.spec().config
    }

    fn episode(&self) -> &Episode {
        self.pool.episode(0).expect("the pool has been reset")
    }

    fn step(&mut self, heading: Heading) {
        HostedPool::step(self, &[heading as u8]);
    }
}
