//! Gets each request applied to a pool exactly once, whatever becomes of the server.
//!
//! After a broken connection the request goes out again with its sequence number. If the pool is
//! gone, a new one is first brought to the same state from the journal.

use std::time::Duration;

use bytes::Bytes;

use super::Connection;
use super::journal::{Change, Journal};
use super::parts;
use super::play::{Answer, Play};
use super::retry::Retry;
use crate::env::{Episode, Error, PoolSpec, snapshot};
use crate::wire::proto::env_service_client::EnvServiceClient;
use crate::wire::proto::{self, play_request::Request, play_response::Response};

/// A server that is silent for this long counts as lost. Large pools get longer.
const DEADLINE_MIN: Duration = Duration::from_secs(30);
const DEADLINE_NANOS_A_BYTE: u64 = 100;
/// How long a drop waits for the server. If that is too short, the pool's lease frees it.
const CLOSE_DEADLINE: Duration = Duration::from_secs(1);

pub struct Link {
    /// `None` after a failure.
    play: Option<Play>,
    connection: Connection,
    create: proto::CreateRequest,
    deadline: Duration,
    /// `None` while the server has no pool of ours.
    pool_id: Option<String>,
    /// Whether the server's pool has had the journal's changes, and at most the one under way.
    in_step: bool,
    /// That of the change under way, or of the next.
    sequence: u64,
    journal: Journal,
}

/// What is asked of the pool.
pub enum Ask {
    Change(Change),
    Snapshot(Vec<i64>),
}

impl Link {
    /// Creates the pool.
    pub fn open(connection: Connection, spec: &PoolSpec) -> Result<Self, Error> {
        let recoverable = !connection.target().recovery.is_zero();
        let create = proto::CreateRequest {
            name: connection.target().pool_name.clone(),
            ..proto::CreateRequest::new(spec, proto::Encoding::Changes, recoverable)
        };
        let mut link = Self {
            play: None,
            connection,
            create,
            deadline: DEADLINE_MIN
                + Duration::from_nanos(DEADLINE_NANOS_A_BYTE * spec.envs_bytes(false)),
            pool_id: None,
            in_step: true,
            sequence: 1,
            journal: Journal::new(spec),
        };
        let (mut retry, under_way) = (Retry::default(), link.connection.target().under_way);
        let mut opened = link.open_stream();
        while let Err(failure) = opened {
            retry.wait_to_start(failure, under_way, &link.connection)?;
            opened = link.resume();
        }
        link.play = opened.ok();
        Ok(link)
    }

    /// [`Self::recv`] must follow, with the same `ask`.
    pub fn send(&self, ask: &Ask) -> Result<(), Error> {
        let Some(play) = &self.play else { return self.connection.check_process() };
        play.send([self.request(ask)], &self.connection)
    }

    /// After an error, the pool counts as never having been asked.
    pub fn recv(&mut self, ask: Ask) -> Result<Response, Error> {
        self.connection.check_process()?;
        let response = self.persist(&ask);
        if let Ask::Change(change) = ask {
            self.sequence += 1;
            if response.is_ok() && self.create.recoverable {
                self.journal.record(change);
            }
        }
        response
    }

    /// Applies all of these changes or, after an error, none. Only with recovery can the earlier
    /// ones be taken back. `sets_all` says that they are restores of every env.
    pub fn apply(&mut self, changes: Vec<Change>, sets_all: bool) -> Result<(), Error> {
        let (before, count) = (self.journal.changes().len(), changes.len());
        for (index, change) in changes.into_iter().enumerate() {
            if let Err(error) = self.ask(Ask::Change(change)) {
                if index > 0 && self.is_recoverable() {
                    self.journal.truncate(before);
                    // The old pool would keep the memory that the earlier changes took.
                    self.close_pool();
                }
                self.in_step &= index == 0;
                return Err(error);
            }
        }
        if sets_all && self.is_recoverable() {
            self.journal.start_over(count);
        }
        Ok(())
    }

    /// Whether the last failure left the server's pool in a state that cannot be undone.
    pub fn is_broken(&self) -> bool {
        !self.in_step && !self.is_recoverable()
    }

    fn is_recoverable(&self) -> bool {
        self.create.recoverable
    }

    /// Snapshots of these envs, in parts, each with its indices. `episodes` are the pool's.
    pub fn snapshots(
        &mut self,
        spec: &PoolSpec,
        episodes: &[Episode],
        indices: &[usize],
    ) -> Result<Vec<(Vec<i64>, Bytes)>, Error> {
        let env_bytes = indices.iter().map(|&index| snapshot::env_bytes(&episodes[index]));
        // The wire would take no indices for all.
        let parts = parts::split(spec, env_bytes).into_iter().filter(|part| !part.is_empty());
        let take = |part: std::ops::Range<usize>| {
            let indices: Vec<_> = indices[part].iter().map(|&index| index as i64).collect();
            match self.ask(Ask::Snapshot(indices.clone()))? {
                Response::Snapshot(response) => Ok((indices, response.snapshot)),
                _ => Err(Error::Incompatible),
            }
        };
        parts.map(take).collect()
    }

    /// Swaps the journal's changes for a snapshot, if one is due.
    pub fn bound_journal(&mut self, spec: &PoolSpec, episodes: &[Episode]) -> Result<(), Error> {
        if !self.journal.is_snapshot_due(spec, episodes) {
            return Ok(());
        }
        let parts = match self.snapshots(spec, episodes, &spec.check_indices(None)?) {
            // A full server may have room by the next step, and a long snake may have died.
            Err(Error::Busy(_) | Error::TooLarge(_)) if !self.journal.is_overdue() => return Ok(()),
            parts => parts?,
        };
        let count = parts.len();
        for (indices, snapshot) in parts {
            self.journal.record(Change::Restore { snapshots: vec![snapshot], indices, seed: None });
        }
        self.journal.start_over(count);
        Ok(())
    }

    pub fn ask(&mut self, ask: Ask) -> Result<Response, Error> {
        self.send(&ask)?;
        self.recv(ask)
    }

    fn persist(&mut self, ask: &Ask) -> Result<Response, Error> {
        let mut retry = Retry::default();
        // A step must not fail for a neighbour's sake. And once an attempt has failed, a refusal
        // no longer shows that the request was not applied.
        let mut waits_for_room = matches!(ask, Ask::Change(Change::Step(_)));
        loop {
            let failure = match self.attempt(ask) {
                Ok(Err(lost @ Error::NotFound(_))) | Err(lost @ Error::NotFound(_)) => {
                    (self.pool_id, self.in_step) = (None, false);
                    lost
                }
                Ok(Err(full @ Error::Busy(_))) if waits_for_room => full,
                Ok(answer) => return answer,
                Err(failure) => failure,
            };
            (self.play, waits_for_room) = (None, true);
            // The server may or may not have applied it.
            (retry.wait(failure, &self.connection))
                .inspect_err(|_| self.in_step &= matches!(ask, Ask::Snapshot(_)))?;
        }
    }

    fn attempt(&mut self, ask: &Ask) -> Result<Answer, Error> {
        let play = match &mut self.play {
            Some(play) => play,
            None => {
                let play = self.resume()?;
                play.send([self.request(ask)], &self.connection)?;
                self.play.insert(play)
            }
        };
        match play.recv(self.deadline, &self.connection) {
            // A request that is too large to read ends the stream, and changes nothing.
            Err(refusal @ (Error::TooLarge(_) | Error::Busy(_))) => {
                self.play = None;
                Ok(Err(refusal))
            }
            received => received,
        }
    }

    fn resume(&mut self) -> Result<Play, Error> {
        self.connection.reconnect()?;
        self.open_stream()
    }

    /// A new stream, to a pool that is in step.
    fn open_stream(&mut self) -> Result<Play, Error> {
        let mut play = Play::open(&self.connection)?;
        if let Some(pool_id) =
            self.pool_id.clone().filter(|_| !self.in_step && self.is_recoverable())
        {
            // It may have a curriculum that the journal's earlier steps did not have.
            play.send([Request::Close(proto::CloseRequest { pool_id })], &self.connection)?;
            play.recv(self.deadline, &self.connection)?.ok();
            self.pool_id = None;
        }
        if self.pool_id.is_none() {
            self.create_pool(&mut play)?;
        }
        if !self.in_step {
            // Above every number so far, so that nothing from an old connection can still apply.
            let (changes, first) = (self.journal.changes(), self.sequence + 1);
            self.sequence = first + changes.len() as u64;
            let numbered = changes.iter().zip(first..);
            let requests = numbered.map(|(change, number)| change.request(self.pool_id(), number));
            play.send(requests, &self.connection)?;
            for _ in changes {
                self.connection.check_interrupt()?;
                play.recv(self.deadline, &self.connection)??;
            }
            self.in_step = true;
        }
        Ok(play)
    }

    fn create_pool(&mut self, play: &mut Play) -> Result<(), Error> {
        play.send([Request::Create(self.create.clone())], &self.connection)?;
        let Response::Create(created) = play.recv(self.deadline, &self.connection)?? else {
            return Err(Error::Incompatible);
        };
        self.pool_id = Some(created.pool_id);
        // An older server drops a setting that it does not know.
        if created.settings == self.create.settings { Ok(()) } else { Err(Error::Incompatible) }
    }

    fn request(&self, ask: &Ask) -> Request {
        let pool_id = self.pool_id();
        match ask {
            Ask::Change(change) => change.request(pool_id, self.sequence),
            Ask::Snapshot(indices) => {
                Request::Snapshot(proto::SnapshotRequest { pool_id, indices: indices.clone() })
            }
        }
    }

    fn pool_id(&self) -> String {
        self.pool_id.clone().unwrap_or_default()
    }

    fn close_pool(&mut self) {
        self.play = None;
        if let (Some(pool_id), Ok(channel)) = (self.pool_id.take(), self.connection.channel()) {
            let mut client = EnvServiceClient::new(channel);
            self.connection
                .wait(CLOSE_DEADLINE, client.close(proto::CloseRequest { pool_id }))
                .ok();
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.connection.check_process().is_err() {
            // Dropping it would wake the parent's runtime.
            return std::mem::forget(self.play.take());
        }
        self.close_pool();
    }
}
