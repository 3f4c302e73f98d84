//! One pool on the server. Each request is checked, then given its memory, and only then applied.

mod task;

use std::ops::Range;
use std::sync::Arc;

use super::NewPool;
use super::activity::{Label, Monitor};
use super::memory::{PoolMemory, check_restorable};
use super::reply_cache::{CommandId, ReplyCache};
use crate::env::changes::ChangeRecorder;
use crate::env::recorder::Recorder;
use crate::env::reset::CheckedReset;
use crate::env::{
    Batch, Changes, CurriculumChange, Episode, Error, Finals, LocalPool, Pool, PoolSpec, Reset,
    Restore, Workers, fresh_seed, snapshot,
};
use crate::server::limits::{Budget, Need, RequestContext, Share};

/// Bounds on an env as plain lists, and on each cell in them.
const STATE_BYTES: u64 = 96;
const STATE_CELL_BYTES: u64 = 8;
/// An env in the lists of those that a curriculum changes.
const LISTED_ENV_BYTES: u64 = 40;

/// How a pool's replies describe its envs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Output {
    #[default]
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

/// The reply to a command. By the pool's [`Output`], it may have a batch or changes, and never both.
#[derive(Clone, Default)]
pub struct Update {
    pub batch: Option<Arc<Batch>>,
    pub finals: Option<Arc<Finals>>,
    pub changes: Option<Changes>,
}

pub struct HostedPool {
    pool: LocalPool,
    /// The arrays of the last reply, which the next overwrites. `None` with [`Output::Changes`].
    batch: Option<Arc<Batch>>,
    replies: ReplyCache,
    pub memory: PoolMemory,
    monitor: Monitor,
    _place: Share,
}

impl HostedPool {
    pub fn new(
        spec: PoolSpec,
        new: &NewPool,
        label: Label,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let _place = budget.admit_pool(spec.num_envs)?;
        let memory = PoolMemory::new(&spec, new, budget)?;
        let monitor = Monitor::new(label, &spec, memory.bytes(), budget)?;
        let batch = (new.output == Output::Arrays).then(|| Batch::new(&spec).into());
        let seed = new.seed.unwrap_or_else(fresh_seed);
        let pool = LocalPool::build(spec, Workers::new(None)?, batch.is_some(), seed);
        Ok(Self { pool, batch, replies: ReplyCache::default(), memory, monitor, _place })
    }

    pub fn spec(&self) -> &PoolSpec {
        self.pool.spec()
    }

    pub fn has_arrays(&self) -> bool {
        self.batch.is_some()
    }

    /// Roughly how long a request takes that steps or draws all envs, and goes through every cell of
    /// this many boards. A snake or its apples may cover a board.
    pub fn nanos(&self, boards: usize) -> u64 {
        let spec = self.spec();
        let step_nanos = spec.step_nanos(self.has_arrays()) * spec.num_envs as u64;
        step_nanos + 10 * u64::from(spec.config.size).pow(2) * boards as u64
    }

    /// Applies a command, unless its `sequence` shows that it repeats the last. 0 is no number.
    pub fn apply(
        &mut self,
        command: Command,
        sequence: u64,
        context: &mut RequestContext,
    ) -> Result<Update, Error> {
        let id = CommandId::new(sequence, command);
        if let Some(reply) = self.replies.find(id)? {
            return self.memory.reserve_update(context).map(|()| reply);
        }
        let update = match command {
            Command::Reset(reset) => self.reset(reset, context)?,
            Command::Step(actions) => {
                self.pool.check_step(actions)?;
                self.memory.reserve_update(context)?;
                // Nothing can fail now, and letting go of the old reply saves a copy of its arrays.
                self.replies.0.take_if(|_| id.is_some());
                self.step(actions)
            }
            Command::Restore(restore) => self.restore(restore, context)?,
            Command::SetCurriculum(change) => {
                context.reserve(self.spec().num_envs as u64 * LISTED_ENV_BYTES, Need::REQUEST)?;
                let checked = self.pool.check_curriculum(change)?;
                self.memory.fit_apples(self.pool.spec(), checked.apples(), context.budget())?;
                self.pool.change_curriculum(&checked).map(|()| Update::default())?
            }
        };
        if let Some(id) = id {
            self.replies.0 = Some((id, update.clone()));
        }
        Ok(update)
    }

    /// Checks a reset that is to be applied, and reserves its apples.
    pub fn prepare_reset<'a>(
        &mut self,
        reset: &'a Reset,
        budget: &Budget,
    ) -> Result<CheckedReset<'a>, Error> {
        let checked = self.pool.check_reset(reset)?;
        self.memory.fit_apples(self.pool.spec(), checked.apples(), budget).map(|()| checked)
    }

    fn reset(&mut self, reset: &Reset, context: &mut RequestContext) -> Result<Update, Error> {
        let checked = self.prepare_reset(reset, context.budget())?;
        self.memory.reserve_update(context)?;
        self.pool.start(&checked)?;
        self.monitor.after_reset(&self.pool, &checked, self.memory.bytes());
        if self.has_arrays() {
            return Ok(Update { batch: self.redraw()?, ..Update::default() });
        }
        let mut recorder = ChangeRecorder::for_envs(0);
        for (index, _) in reset.seeds(self.spec().num_envs) {
            recorder.started(index, self.pool.episode(index)?);
        }
        Ok(Update { changes: Some(ChangeRecorder::join([recorder])), ..Update::default() })
    }

    fn step(&mut self, actions: &[u8]) -> Update {
        let Some(watched) = self.monitor.before_step(&self.pool, actions) else {
            return self.step_with(actions, |_| ()).0;
        };
        let (update, ends) = self.step_with(actions, |envs| watched.recorder(envs));
        self.monitor.after_step(&self.pool, &watched, ends);
        update
    }

    /// Each range of envs gets a `second` recorder, and those are returned too.
    fn step_with<R: Recorder + Send>(
        &mut self,
        actions: &[u8],
        second: impl Fn(&Range<usize>) -> R,
    ) -> (Update, Vec<R>) {
        let Some(batch) = &mut self.batch else {
            let both =
                |_, envs: Range<usize>| (ChangeRecorder::for_envs(envs.len()), second(&envs));
            let (changes, seconds): (Vec<_>, _) = self.pool.step_recorded(actions, both).unzip();
            let changes = Some(ChangeRecorder::join(changes));
            return (Update { changes, ..Update::default() }, seconds);
        };
        let (finals, seconds) =
            self.pool.step_observed(actions, Arc::make_mut(batch).rows(), second);
        (Update { batch: Some(batch.clone()), finals: Some(finals.into()), changes: None }, seconds)
    }

    fn restore(&mut self, restore: Restore, context: &mut RequestContext) -> Result<Update, Error> {
        context.reserve(restore.checking_bytes(self.spec()), Need::REQUEST)?;
        let checked = self.pool.check_restore(restore)?;
        self.memory.fit_apples(self.pool.spec(), checked.apples(), context.budget())?;
        self.reserve_arrays(context)?;
        self.pool.load(&checked)?;
        self.monitor.after_restore(&checked, self.memory.bytes());
        Ok(Update { batch: self.redraw()?, ..Update::default() })
    }

    /// The arrays of the envs as they stand, if the pool has arrays.
    pub fn observe(&mut self, context: &mut RequestContext) -> Result<Option<Arc<Batch>>, Error> {
        self.reserve_arrays(context)?;
        self.redraw()
    }

    fn reserve_arrays(&self, context: &mut RequestContext) -> Result<(), Error> {
        if self.has_arrays() { self.memory.reserve_update(context) } else { Ok(()) }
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
    ) -> Result<impl Iterator<Item = (usize, &Episode)>, Error> {
        let (indices, episodes) = self.chosen(indices)?;
        let cells = |env: &&Episode| u64::from(env.board.length() + env.board.apple_count());
        let bytes = episodes.iter().map(|env| STATE_BYTES + STATE_CELL_BYTES * cells(env)).sum();
        self.memory.reserve_reply(bytes, context).map(|()| indices.into_iter().zip(episodes))
    }

    pub fn snapshot(
        &mut self,
        indices: Option<&[i64]>,
        context: &mut RequestContext,
    ) -> Result<Vec<u8>, Error> {
        let episodes = self.chosen(indices)?.1.into_iter();
        self.memory.reserve_reply(snapshot::bytes(self.spec(), episodes), context)?;
        let (snapshot, named) = (self.pool.snapshot(indices)?, indices.map_or(0, <[i64]>::len));
        check_restorable(snapshot.len() as u64, named, "save fewer at a time", context.budget())?;
        Ok(snapshot)
    }

    fn chosen(&self, indices: Option<&[i64]>) -> Result<(Vec<usize>, Vec<&Episode>), Error> {
        let indices = self.spec().check_indices(indices)?.into_iter();
        indices.map(|index| Ok((index, self.episode(index)?))).collect()
    }
}
