//! One pool on the server, and the requests that it answers.

use bytes::Bytes;

use super::call::Call;
use super::footprint::Footprint;
use super::repeats::{Numbered, Repeats};
use crate::env::{
    Batch, Error, LocalPool, Pool, PoolSpec, Recorder, Reset, Restore, Workers, comparing_bytes,
    fresh_seed, snapshot_bytes,
};
use crate::wire::ChangeRecorder;
use crate::wire::proto::{self, play_request::Request, play_response::Response};

/// A cell of a state takes at most this much on the wire.
const STATE_CELL_BYTES: u64 = 8;

/// On the wire, no indices means all.
fn chosen(indices: &[i64]) -> Option<&[i64]> {
    (!indices.is_empty()).then_some(indices)
}

pub struct Session {
    pool: LocalPool,
    arrays: bool,
    repeats: Repeats,
    /// Those of the last responses. Their memory is used again, which saves page faults.
    sent_observations: [Bytes; 2],
    footprint: Footprint,
    steps: metrics::Counter,
}

impl Session {
    pub fn new(request: proto::CreateRequest, call: &Call) -> Result<Self, Error> {
        let encoding = proto::Encoding::try_from(request.encoding).map_err(|_| {
            Error::Invalid(format!(
                "encoding must be one of its enum's values, 0 to 2, not {}",
                request.encoding
            ))
        })?;
        let arrays = encoding != proto::Encoding::Changes;
        let seed = request.seed.unwrap_or_else(fresh_seed);
        let spec = request.try_into()?;
        let footprint = Footprint::new(&spec, arrays, call)?;
        let pool = LocalPool::build(spec, Workers::new(None)?, arrays, seed);
        let steps = metrics::counter!("dummy_snake_env_steps_total");
        Ok(Self {
            pool,
            arrays,
            repeats: Repeats::default(),
            sent_observations: Default::default(),
            footprint,
            steps,
        })
    }

    pub fn spec(&self) -> &PoolSpec {
        self.pool.spec()
    }

    /// Roughly how long a request takes.
    pub fn nanos(&self, request: &Request) -> u64 {
        let spec = self.spec();
        let cells = u64::from(spec.config.size).pow(2);
        let env_nanos = spec.step_nanos(self.arrays);
        // A snake or a list of apples may cover the board, and an env may be named many times.
        let whole_envs = |named: usize| (env_nanos + 10 * cells) * spec.num_envs.max(named) as u64;
        request.encoded_len() as u64
            + match request {
                Request::Step(_) => env_nanos * spec.num_envs as u64,
                Request::Observe(observe) => whole_envs(observe.indices.len()),
                Request::Snapshot(snapshot) => whole_envs(snapshot.indices.len()),
                _ => whole_envs(0),
            }
    }

    /// Checks a request and then applies it, unless it repeats the last.
    pub fn answer(&mut self, request: &Request, call: &Call) -> Result<Response, Error> {
        let numbered = Numbered::of(request);
        if let Some(numbered) = numbered
            && let Some(response) = self.repeats.find(numbered)?
        {
            self.footprint.cover_batch(call)?;
            return Ok(response.clone());
        }
        let response = match request {
            Request::Reset(reset) => Response::Reset(self.reset(reset, call)?),
            Request::Step(step) => {
                self.footprint.cover_batch(call)?;
                let response = self.step(step)?;
                self.steps.increment(self.spec().num_envs as u64);
                Response::Step(response)
            }
            Request::Observe(observe) => Response::Observe(self.observe(observe, call)?),
            Request::Snapshot(snapshot) => Response::Snapshot(self.snapshot(snapshot, call)?),
            Request::Restore(restore) => Response::Restore(self.restore(restore, call)?),
            Request::Create(_) | Request::Close(_) => {
                unreachable!("the list of pools answers these")
            }
        };
        if let Some(numbered) = numbered {
            self.repeats.keep(numbered, response.clone());
        }
        Ok(response)
    }

    fn reset(
        &mut self,
        request: &proto::ResetRequest,
        call: &Call,
    ) -> Result<proto::ResetResponse, Error> {
        let reset = Reset::try_from(request)?;
        let checked = self.pool.check_reset(&reset)?;
        self.footprint.fit_apples(self.pool.spec(), checked.apples(), call)?;
        self.footprint.cover_batch(call)?;
        self.pool.start(checked);
        if self.arrays {
            return Ok(proto::ResetResponse { batch: self.standing_batch()?, changes: None });
        }
        let mut recorder = ChangeRecorder::for_envs(0);
        for (index, _) in reset.seeds(self.spec().num_envs) {
            recorder.started(index, self.pool.episode(index)?);
        }
        Ok(proto::ResetResponse { batch: None, changes: ChangeRecorder::join([recorder]) })
    }

    fn step(&mut self, request: &proto::StepRequest) -> Result<proto::StepResponse, Error> {
        let actions: Bytes = match (&request.actions[..], &request.packed_actions) {
            ([], packed) => packed.clone(),
            (actions, packed) if packed.is_empty() => {
                self.spec().config.actions.pack(actions)?.into()
            }
            _ => return Err(Error::Invalid("give actions or packed_actions, not both".into())),
        };
        if self.arrays {
            self.pool.send(&actions)?;
            let mut batch = self.blank_batch();
            let finals = self.pool.recv(batch.rows())?;
            let (batch, finals) = (self.packed(batch), proto::Finals::new(self.spec(), finals));
            return Ok(proto::StepResponse { batch: Some(batch), finals, changes: None });
        }
        self.pool.check_step(&actions)?;
        let parts =
            self.pool.step_recorded(&actions, |_, envs| ChangeRecorder::for_envs(envs.len()));
        Ok(proto::StepResponse { changes: ChangeRecorder::join(parts), ..Default::default() })
    }

    fn observe(
        &mut self,
        request: &proto::ObserveRequest,
        call: &Call,
    ) -> Result<proto::ObserveResponse, Error> {
        let spec = self.spec();
        let indices = match (request.states || !self.arrays, &request.indices[..]) {
            (false, []) => Vec::new(),
            (false, _) => {
                return Err(Error::Invalid("indices is allowed only when states is true".into()));
            }
            (true, indices) => spec.check_indices(chosen(indices))?,
        };
        let mut bytes = if self.arrays { spec.batch_bytes() } else { 0 };
        for &index in &indices {
            let board = &self.pool.episode(index)?.board;
            bytes += size_of::<proto::State>() as u64
                + STATE_CELL_BYTES * u64::from(board.length() + board.apple_count());
        }
        self.footprint.cover(bytes, call)?;
        let states = indices
            .into_iter()
            .map(|index| Ok(proto::State::new(index, self.pool.episode(index)?)));
        Ok(proto::ObserveResponse {
            states: states.collect::<Result<_, Error>>()?,
            batch: self.standing_batch()?,
        })
    }

    fn snapshot(
        &mut self,
        request: &proto::SnapshotRequest,
        call: &Call,
    ) -> Result<proto::SnapshotResponse, Error> {
        let indices = chosen(&request.indices);
        let mut bytes = self.spec().settings_json.len() as u64;
        for index in self.spec().check_indices(indices)? {
            bytes += snapshot_bytes(&self.pool.episode(index)?.board);
        }
        self.footprint.cover(bytes, call)?;
        Ok(proto::SnapshotResponse { snapshot: self.pool.snapshot(indices)?.into() })
    }

    fn restore(
        &mut self,
        request: &proto::RestoreRequest,
        call: &Call,
    ) -> Result<proto::RestoreResponse, Error> {
        let snapshots: Vec<&[u8]> =
            request.snapshots.iter().map(|snapshot| &snapshot[..]).collect();
        let indices = chosen(&request.indices);
        let restore = Restore { snapshots: &snapshots, indices, seed: request.seed };
        call.cover_request(comparing_bytes(self.spec()))?;
        let targets = self.pool.check_restore(restore)?;
        let apples = targets.iter().map(|(index, saved)| (*index, saved.apple_count()));
        self.footprint.fit_apples(self.pool.spec(), apples, call)?;
        if self.arrays {
            self.footprint.cover_batch(call)?;
        }
        self.pool.load(&targets, request.seed);
        Ok(proto::RestoreResponse { batch: self.standing_batch()? })
    }

    fn standing_batch(&mut self) -> Result<Option<proto::Batch>, Error> {
        if !self.arrays {
            return Ok(None);
        }
        let mut batch = self.blank_batch();
        self.pool.observe(batch.rows())?;
        Ok(Some(self.packed(batch)))
    }

    fn blank_batch(&mut self) -> Batch {
        self.sent_observations.swap(0, 1);
        let oldest = std::mem::take(&mut self.sent_observations[0]).try_into_mut();
        Batch::reusing(self.spec(), oldest.map(Vec::from).unwrap_or_default())
    }

    fn packed(&mut self, batch: Batch) -> proto::Batch {
        let batch = proto::Batch::new(self.spec(), batch);
        self.sent_observations[0] = batch.observations.clone().unwrap_or_default().data;
        batch
    }
}
