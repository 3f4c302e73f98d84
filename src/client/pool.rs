use bytes::Bytes;

use super::journal::Change;
use super::link::{Ask, Link};
use super::mirror::Mirror;
use super::{Connection, parts};
use crate::env::changes::CELL_BYTES;
use crate::env::phase::Phase;
use crate::env::reset::reserve_apples;
use crate::env::snapshot::{self, CheckedRestore};
use crate::env::{
    CurriculumChange, Episode, Error, Finals, Pool, PoolSpec, Reset, Restore, Rows, Workers,
    check_memory, fresh_seed,
};
use crate::wire::proto::play_response::Response;

/// A pool on a server. Dropping it closes it.
///
/// The server sends only what changed, and observations are drawn here. If the connection breaks or
/// the server restarts, a call takes longer and gives what it would have given.
pub struct RemotePool {
    link: Link,
    mirror: Mirror,
    phase: Phase,
}

impl RemotePool {
    /// `threads` is how many may draw observations here; `None` means one a core.
    ///
    /// # Errors
    /// If the envs do not fit in this process, or the server refuses them or stays lost.
    pub fn new(
        connection: Connection,
        spec: PoolSpec,
        threads: Option<i64>,
    ) -> Result<Self, Error> {
        let workers = Workers::new(threads)?;
        spec.check_memory()?;
        let link = Link::open(connection, &spec)?;
        Ok(Self { link, mirror: Mirror::new(spec, workers), phase: Phase::New })
    }

    /// Makes way for a reset or a restore. A step in flight is finished first, and only the server
    /// needs its result, since every env is about to be set.
    fn prepare_start(&mut self) -> Result<(), Error> {
        if let Ok(actions) = self.phase.sent_actions() {
            let stepped = self.link.recv(Ask::Change(Change::Step(actions)));
            self.phase = needs_reset("a step was dropped");
            stepped?;
        }
        self.bound_journal()
    }

    fn bound_journal(&mut self) -> Result<(), Error> {
        match self.phase {
            // There is no snapshot of a pool that has had no reset.
            Phase::New => Ok(()),
            _ => self.link.bound_journal(&self.mirror.spec, &self.mirror.episodes),
        }
    }

    /// Moves on to the phase that follows a change with this result.
    fn settle<T>(&mut self, result: Result<T, Error>) -> Result<T, Error> {
        self.phase = match (&result, &self.phase) {
            (Ok(_), _) => Phase::Ready,
            (Err(_), Phase::New) => Phase::New,
            (Err(Error::Interrupted), _) => needs_reset("a call was interrupted"),
            (
                Err(
                    lost @ (Error::Connection(_)
                    | Error::NotFound(_)
                    | Error::Denied(_)
                    | Error::Incompatible),
                ),
                _,
            ) => Phase::Broken(lost.clone()),
            // The mirror has moved already.
            (Err(_), Phase::Stepping(_)) => needs_reset("a step failed"),
            (Err(_), _) if self.link.is_broken() => needs_reset("a call failed halfway"),
            (Err(_refused), _) => return result,
        };
        result
    }

    /// The requests that make a restore. One that fits in a single part goes as it is.
    fn restore_changes(
        &self,
        restore: Restore,
        checked: &CheckedRestore,
    ) -> Result<Vec<Change>, Error> {
        let (spec, seed, targets) = (self.spec(), restore.seed, &checked.targets);
        let snapshots_bytes: usize = restore.snapshots.iter().map(|snapshot| snapshot.len()).sum();
        let indices = restore.indices.unwrap_or_default();
        if parts::fits(snapshots_bytes + size_of_val(indices)) {
            let snapshots = restore.snapshots.iter().copied().map(Bytes::copy_from_slice).collect();
            return Ok(vec![Change::Restore { snapshots, indices: indices.into(), seed }]);
        }
        let env_bytes = targets.iter().map(|(_, saved)| saved.bytes());
        check_memory(2 * env_bytes.clone().sum::<u64>(), "these saved envs", "restore fewer")?;
        let part = |part: std::ops::Range<usize>| {
            let indices = targets[part.clone()].iter().map(|&(index, _)| index as i64).collect();
            let snapshots = vec![snapshot::extract(spec, &targets[part])?.into()];
            Ok(Change::Restore { snapshots, indices, seed })
        };
        // The server takes a restore of some envs only after a reset.
        let first = (targets.len() == spec.num_envs).then(|| Ok(Change::Reset(Reset::default())));
        first.into_iter().chain(parts::split(spec, env_bytes).into_iter().map(part)).collect()
    }
}

fn needs_reset(cause: &str) -> Phase {
    Phase::Broken(Error::NeedsReset(format!("{cause}; reset every env")))
}

impl Pool for RemotePool {
    fn spec(&self) -> &PoolSpec {
        &self.mirror.spec
    }

    fn reset(&mut self, reset: &Reset, rows: Rows) -> Result<(), Error> {
        let num_envs = self.spec().num_envs;
        self.phase.check_start(reset.count(num_envs), num_envs)?;
        let checked = reset.check(self.spec())?;
        reserve_apples(&mut self.mirror.episodes, checked.apples())?;
        // The reply lists each apple, and is held twice while it is decoded.
        if let apples @ 1.. = checked.apples().map(|(_, count)| u64::from(count)).sum::<u64>() {
            check_memory(2 * CELL_BYTES * apples, "these apples", "give fewer")?;
        }
        self.prepare_start()?;
        // A missing first seed is drawn here, so that the reset can be replayed.
        let seed = reset.seed.or_else(|| matches!(self.phase, Phase::New).then(fresh_seed));
        let response = self.link.ask(Ask::Change(Change::Reset(Reset { seed, ..reset.clone() })));
        let applied = response.and_then(|response| {
            let Response::Reset(response) = response else { return Err(Error::Incompatible) };
            let changes = response.changes.unwrap_or_default().into();
            self.mirror.apply_reset(reset, &changes).ok_or(Error::Incompatible)
        });
        self.settle(applied)?;
        self.observe(rows)
    }

    fn send(&mut self, actions: &[u8]) -> Result<(), Error> {
        self.phase.check_ready()?;
        self.spec().check_step(actions, self.mirror.episodes.iter())?;
        self.bound_journal()?;
        let actions = Bytes::copy_from_slice(actions);
        self.link.send(&Ask::Change(Change::Step(actions.clone())))?;
        self.phase = Phase::Stepping(actions);
        Ok(())
    }

    fn recv(&mut self, mut rows: Rows) -> Result<Finals, Error> {
        let actions = self.phase.sent_actions()?;
        self.mirror.anticipate_step(&actions, rows.reborrow());
        let confirmed = self.link.recv(Ask::Change(Change::Step(actions))).and_then(|response| {
            let Response::Step(response) = response else { return Err(Error::Incompatible) };
            let changes = response.changes.unwrap_or_default().into();
            self.mirror.confirm_step(&changes, rows).ok_or(Error::Incompatible)
        });
        self.settle(confirmed)
    }

    fn observe(&mut self, rows: Rows) -> Result<(), Error> {
        self.phase.check_ready()?;
        self.mirror.observe(rows);
        Ok(())
    }

    fn snapshot(&mut self, indices: Option<&[i64]>) -> Result<Vec<u8>, Error> {
        self.phase.check_ready()?;
        let Mirror { spec, episodes, .. } = &self.mirror;
        let indices = spec.check_indices(indices)?;
        let bytes = snapshot::bytes(spec, indices.iter().map(|&index| &episodes[index]));
        check_memory(2 * bytes, "these saved envs", "save fewer at a time")?;
        let parts = self.link.snapshots(spec, episodes, &indices)?;
        snapshot::join(spec, &Vec::from_iter(parts.into_iter().map(|(_, part)| part)))
    }

    fn restore(&mut self, restore: Restore) -> Result<(), Error> {
        let (checked, num_envs) = (restore.check(self.spec())?, self.spec().num_envs);
        self.phase.check_start(checked.targets.len(), num_envs)?;
        if checked.targets.is_empty() {
            return Ok(());
        }
        reserve_apples(&mut self.mirror.episodes, checked.apples())?;
        let changes = self.restore_changes(restore, &checked)?;
        self.prepare_start()?;
        let applied = (self.link.apply(changes, checked.targets.len() == num_envs))
            .and_then(|()| self.mirror.apply_restore(&checked.targets).ok_or(Error::Incompatible));
        self.settle(applied)
    }

    fn set_curriculum(&mut self, change: &CurriculumChange) -> Result<(), Error> {
        self.phase.check_at_rest()?;
        let (checked, is_new) = (change.check(self.spec())?, matches!(self.phase, Phase::New));
        if change.indices.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        reserve_apples(&mut self.mirror.episodes, checked.apples())?;
        self.bound_journal()?;
        let changed = self.link.ask(Ask::Change(Change::Curriculum(change.clone())));
        let changed = changed.map(|_| checked.apply(&mut self.mirror.episodes));
        if is_new { changed } else { self.settle(changed) }
    }

    fn episode(&self, index: usize) -> Result<&Episode, Error> {
        self.phase.check_ready()?;
        Ok(&self.mirror.episodes[self.spec().check_index("an index", index as i64)?])
    }
}
