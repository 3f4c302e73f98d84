use bytes::Bytes;

use super::Connection;
use super::journal::Change;
use super::link::{Ask, Link};
use super::mirror::Mirror;
use crate::env::{
    Episode, Error, Finals, Pool, PoolSpec, Reset, Restore, Rows, Workers, empty_snapshot,
    fresh_seed,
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

enum Phase {
    /// No env has had an episode.
    New,
    /// Only a reset or a restore of every env may follow, for this reason.
    Unready(Error),
    Ready,
    /// These actions have been sent.
    Stepping(Bytes),
}

impl RemotePool {
    /// `threads` is how many may draw observations here; `None` means one a core.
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

    fn check_ready(&self) -> Result<(), Error> {
        match &self.phase {
            Phase::New => Err(Error::not_started()),
            Phase::Unready(error) => Err(error.clone()),
            Phase::Ready => Ok(()),
            Phase::Stepping(_) => Err(Error::step_in_flight()),
        }
    }

    /// A reset or a restore of every env cures a pool that needs it.
    fn check_start(&self, partial: bool) -> Result<(), Error> {
        match self.phase {
            Phase::New | Phase::Unready(_) if !partial => Ok(()),
            _ => self.check_ready(),
        }
    }

    fn begin(&mut self, change: &Ask) -> Result<(), Error> {
        self.link.bound_journal(&self.mirror.spec, &self.mirror.episodes)?;
        self.link.send(change)
    }

    /// Waits for the response to a change, and applies it to the mirror.
    fn finish<T>(
        &mut self,
        change: Ask,
        apply: impl FnOnce(&mut Mirror, Response) -> Option<T>,
    ) -> Result<T, Error> {
        let result = (self.link.recv(change))
            .and_then(|response| apply(&mut self.mirror, response).ok_or_else(Error::bad_reply));
        self.phase = match (&result, &self.phase) {
            (Ok(_), _) => Phase::Ready,
            (Err(_), Phase::New) => Phase::New,
            (Err(Error::Interrupted), _) => needs_reset("a call was interrupted"),
            (Err(lost @ (Error::Connection(_) | Error::NotFound(_) | Error::Denied(_))), _) => {
                Phase::Unready(lost.clone())
            }
            // The mirror has moved already.
            (Err(_), Phase::Stepping(_)) => needs_reset("a step failed"),
            (Err(_refused), _) => return result,
        };
        result
    }
}

fn needs_reset(cause: &str) -> Phase {
    Phase::Unready(Error::NeedsReset(format!("{cause}; reset every env")))
}

impl Pool for RemotePool {
    fn spec(&self) -> &PoolSpec {
        &self.mirror.spec
    }

    fn reset(&mut self, reset: &Reset, rows: Rows) -> Result<(), Error> {
        self.check_start(reset.is_partial(self.spec().num_envs))?;
        // A missing first seed is drawn here, so that the reset can be replayed.
        let seed = reset.seed.or_else(|| matches!(self.phase, Phase::New).then(fresh_seed));
        let change = Ask::Change(Change::Reset(Reset { seed, ..reset.clone() }));
        self.begin(&change)?;
        self.finish(change, |mirror, response| match response {
            Response::Reset(response) => mirror.apply_reset(reset, &response.changes?),
            _ => None,
        })?;
        self.observe(rows)
    }

    fn send(&mut self, actions: &[u8]) -> Result<(), Error> {
        self.check_ready()?;
        self.spec().check_step(actions, self.mirror.episodes.iter())?;
        let actions = Bytes::copy_from_slice(actions);
        self.begin(&Ask::Change(Change::Step(actions.clone())))?;
        self.phase = Phase::Stepping(actions);
        Ok(())
    }

    fn recv(&mut self, mut rows: Rows) -> Result<Finals, Error> {
        let Phase::Stepping(actions) = &self.phase else { return Err(Error::no_step_in_flight()) };
        self.mirror.anticipate_step(actions, rows.reborrow());
        self.finish(Ask::Change(Change::Step(actions.clone())), |mirror, response| match response {
            Response::Step(response) => mirror.confirm_step(&response.changes?, rows),
            _ => None,
        })
    }

    fn observe(&mut self, rows: Rows) -> Result<(), Error> {
        self.check_ready()?;
        self.mirror.observe(rows);
        Ok(())
    }

    fn snapshot(&mut self, indices: Option<&[i64]>) -> Result<Vec<u8>, Error> {
        self.check_ready()?;
        if indices == Some(&[]) {
            // The wire would take that for all.
            return Ok(empty_snapshot(self.spec()));
        }
        self.link.snapshot(indices.unwrap_or_default().into()).map(Vec::from)
    }

    fn restore(&mut self, restore: Restore) -> Result<(), Error> {
        let targets = restore.resolve(self.spec())?;
        self.check_start(targets.len() < self.spec().num_envs)?;
        if targets.is_empty() {
            return Ok(());
        }
        let change = Ask::Change(Change::Restore {
            snapshots: restore.snapshots.iter().copied().map(Bytes::copy_from_slice).collect(),
            indices: restore.indices.unwrap_or_default().into(),
            seed: restore.seed,
        });
        self.begin(&change)?;
        self.finish(change, |mirror, response| match response {
            Response::Restore(_) => mirror.apply_restore(&targets),
            _ => None,
        })
    }

    fn episode(&self, index: usize) -> Result<&Episode, Error> {
        self.check_ready()?;
        Ok(&self.mirror.episodes[self.spec().check_index("an index", index as i64)?])
    }
}
