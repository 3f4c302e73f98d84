use std::time::Duration;

use bytes::Bytes;

use super::Connection;
use super::mirror::Mirror;
use super::play::Play;
use crate::env::{
    Episode, Error, Finals, Pool, PoolSpec, Reset, Restore, Rows, Workers, empty_snapshot,
    fresh_seed,
};
use crate::wire::proto::{self, play_request::Request, play_response::Response};

/// How long a drop waits for the server. If that is too short, the pool's lease frees it.
const CLOSE_DEADLINE: Duration = Duration::from_secs(1);

/// A pool on a server. Dropping it closes it.
///
/// The server sends only what changed, and observations are drawn here.
pub struct RemotePool {
    play: Play,
    pool_id: String,
    mirror: Mirror,
    sequence: u64,
    phase: Phase,
    /// Responses that nobody waits for any more.
    abandoned: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Phase {
    /// Only a reset of every env may follow, for this reason.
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
        let request = proto::CreateRequest::new(&spec, proto::Encoding::Changes, fresh_seed());
        let workers = Workers::new(threads)?;
        spec.check_memory(true)?;
        let mut play = Play::open(connection)?;
        play.send(Request::Create(request))?;
        let Response::Create(created) = play.recv()? else { return Err(Error::bad_reply()) };
        let (mirror, phase) = (Mirror::new(spec, workers), Phase::Unready(Error::not_started()));
        Ok(Self { play, pool_id: created.pool_id, mirror, sequence: 0, phase, abandoned: 0 })
    }

    fn check_ready(&self) -> Result<(), Error> {
        match &self.phase {
            Phase::Unready(error) => Err(error.clone()),
            Phase::Ready => Ok(()),
            Phase::Stepping(_) => Err(Error::step_in_flight()),
        }
    }

    fn next_sequence(&mut self) -> u64 {
        self.sequence += 1;
        self.sequence
    }

    /// Waits for the response to a request that changes the pool, and applies it to the mirror.
    fn finish<T>(
        &mut self,
        apply: impl FnOnce(&mut Mirror, Response) -> Option<T>,
    ) -> Result<T, Error> {
        let result = self
            .play
            .recv()
            .and_then(|response| apply(&mut self.mirror, response).ok_or_else(Error::bad_reply));
        match &result {
            Ok(_) => self.phase = Phase::Ready,
            Err(Error::Interrupted) => {
                self.abandoned += 1;
                self.phase = Phase::Unready(Error::NeedsReset(
                    "a call was interrupted; reset every env".into(),
                ));
            }
            Err(error @ Error::Connection(_)) => self.phase = Phase::Unready(error.clone()),
            Err(_refused) => {}
        }
        result
    }

    /// Makes way for a reset or a restore. One of every env cures a pool that needs it.
    fn prepare_start(&mut self, partial: bool) -> Result<(), Error> {
        if partial || !matches!(self.phase, Phase::Unready(Error::NeedsReset(_))) {
            self.check_ready()?;
        }
        while self.abandoned > 0 {
            match self.play.recv() {
                Err(error @ (Error::Interrupted | Error::Connection(_))) => return Err(error),
                _ => self.abandoned -= 1,
            }
        }
        Ok(())
    }
}

impl Pool for RemotePool {
    fn spec(&self) -> &PoolSpec {
        &self.mirror.spec
    }

    fn reset(&mut self, reset: &Reset, rows: Rows) -> Result<(), Error> {
        self.prepare_start(reset.is_partial(self.spec().num_envs))?;
        let request = proto::ResetRequest::new(self.pool_id.clone(), self.next_sequence(), reset);
        self.play.send(Request::Reset(request))?;
        self.finish(|mirror, response| match response {
            Response::Reset(response) => mirror.apply_reset(reset, &response.changes?),
            _ => None,
        })?;
        self.observe(rows)
    }

    fn send(&mut self, actions: &[u8]) -> Result<(), Error> {
        self.check_ready()?;
        self.spec().check_step(actions, self.mirror.episodes.iter())?;
        let actions = Bytes::copy_from_slice(actions);
        let request = proto::StepRequest {
            pool_id: self.pool_id.clone(),
            sequence: self.next_sequence(),
            actions: Vec::new(),
            packed_actions: actions.clone(),
        };
        self.play.send(Request::Step(request))?;
        self.phase = Phase::Stepping(actions);
        Ok(())
    }

    fn recv(&mut self, mut rows: Rows) -> Result<Finals, Error> {
        let Phase::Stepping(actions) = &self.phase else { return Err(Error::no_step_in_flight()) };
        self.mirror.anticipate_step(actions, rows.reborrow());
        // Stays so if the server refuses the step, since the mirror has moved.
        self.phase = Phase::Unready(Error::NeedsReset("a step failed; reset every env".into()));
        self.finish(|mirror, response| match response {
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
        let request = proto::SnapshotRequest {
            pool_id: self.pool_id.clone(),
            indices: indices.unwrap_or_default().into(),
        };
        self.play.send(Request::Snapshot(request))?;
        self.finish(|_, response| match response {
            Response::Snapshot(response) => Some(response.snapshot.into()),
            _ => None,
        })
    }

    fn restore(&mut self, restore: Restore) -> Result<(), Error> {
        let targets = restore.resolve(self.spec())?;
        self.prepare_start(targets.len() < self.spec().num_envs)?;
        if targets.is_empty() {
            return Ok(());
        }
        let request = proto::RestoreRequest {
            pool_id: self.pool_id.clone(),
            sequence: self.next_sequence(),
            snapshots: restore
                .snapshots
                .iter()
                .map(|snapshot| Bytes::copy_from_slice(snapshot))
                .collect(),
            indices: restore.indices.unwrap_or_default().into(),
            seed: restore.seed,
        };
        self.play.send(Request::Restore(request))?;
        self.finish(|mirror, response| match response {
            Response::Restore(_) => mirror.apply_restore(&targets),
            _ => None,
        })
    }

    fn episode(&self, index: usize) -> Result<&Episode, Error> {
        self.check_ready()?;
        Ok(&self.mirror.episodes[self.spec().check_index("an index", index as i64)?])
    }
}

impl Drop for RemotePool {
    fn drop(&mut self) {
        let close =
            Request::Close(proto::CloseRequest { pool_id: std::mem::take(&mut self.pool_id) });
        if self.play.send(close).is_ok() {
            let awaited =
                self.abandoned + usize::from(matches!(self.phase, Phase::Stepping(_))) + 1;
            (0..awaited).try_for_each(|_| self.play.recv_within(CLOSE_DEADLINE).map(drop)).ok();
        }
    }
}
