//! One pool on the server, and the requests that it answers.

use bytes::Bytes;

use crate::env::{
    Batch, Error, LocalPool, Pool, PoolSpec, Recorder, Reset, Restore, Workers, fresh_seed,
    snapshot_bytes,
};
use crate::wire::proto::{self, play_request::Request, play_response::Response};
use crate::wire::{ChangeRecorder, RESPONSE_MAX_BYTES};

/// Room for the fields around a response's arrays.
const FRAMING_BYTES: u64 = 4096;
/// A cell of a state takes at most this much on the wire.
const STATE_CELL_BYTES: u64 = 8;

/// A checked request for a pool, before anything is allocated.
pub struct Plan {
    spec: PoolSpec,
    arrays: bool,
    seed: u64,
}

impl Plan {
    pub fn new(request: proto::CreateRequest) -> Result<Self, Error> {
        let encoding = proto::Encoding::try_from(request.encoding).map_err(|_| {
            Error::Invalid(format!(
                "encoding must be one of its enum's values, 0 to 2, not {}",
                request.encoding
            ))
        })?;
        let seed = request.seed.unwrap_or_else(fresh_seed);
        let plan =
            Self { spec: request.try_into()?, arrays: encoding != proto::Encoding::Changes, seed };
        check_response_bytes(plan.response_bytes(), "lower num_envs or size")?;
        Ok(plan)
    }

    fn response_bytes(&self) -> u64 {
        if self.arrays { self.spec.batch_bytes() } else { ChangeRecorder::step_bytes(&self.spec) }
    }

    /// The envs, the response that is kept for a repeat, and the one on its way out.
    pub fn memory_bytes(&self) -> u64 {
        self.spec.memory_bytes(self.arrays).saturating_add(self.response_bytes().saturating_mul(2))
    }
}

fn check_response_bytes(bytes: u64, remedy: &str) -> Result<(), Error> {
    if bytes.saturating_add(FRAMING_BYTES) <= RESPONSE_MAX_BYTES as u64 {
        return Ok(());
    }
    let (needed, limit) = (bytes >> 20, RESPONSE_MAX_BYTES >> 20);
    Err(Error::TooLarge(format!(
        "a response could take {needed} MiB, and the limit is {limit} MiB; {remedy}"
    )))
}

/// On the wire, no indices means all.
fn chosen(indices: &[i64]) -> Option<&[i64]> {
    (!indices.is_empty()).then_some(indices)
}

pub struct Session {
    pool: LocalPool,
    arrays: bool,
    last: Option<Exchange>,
}

/// The last numbered request and its response, kept in case the response was lost.
struct Exchange {
    sequence: u64,
    request: Request,
    response: Response,
}

impl Session {
    pub fn new(plan: Plan) -> Result<Self, Error> {
        let pool = LocalPool::build(plan.spec, Workers::new(None)?, plan.arrays, plan.seed)?;
        Ok(Self { pool, arrays: plan.arrays, last: None })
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
    pub fn answer(&mut self, request: Request) -> Result<Response, Error> {
        let sequence = match &request {
            Request::Reset(reset) => reset.sequence,
            Request::Step(step) => step.sequence,
            Request::Restore(restore) => restore.sequence,
            _ => 0,
        };
        if let Some(last) =
            self.last.as_ref().filter(|last| (1..=last.sequence).contains(&sequence))
        {
            if last.request == request {
                return Ok(last.response.clone());
            }
            return Err(Error::OutOfOrder(format!(
                "sequence is {sequence}; it must be above {}, unless the request repeats the last one exactly",
                last.sequence
            )));
        }
        let response = match &request {
            Request::Reset(reset) => Response::Reset(self.reset(reset)?),
            Request::Step(step) => Response::Step(self.step(step)?),
            Request::Observe(observe) => Response::Observe(self.observe(observe)?),
            Request::Snapshot(snapshot) => Response::Snapshot(self.snapshot(snapshot)?),
            Request::Restore(restore) => Response::Restore(self.restore(restore)?),
            Request::Create(_) | Request::Close(_) => {
                unreachable!("the list of pools answers these")
            }
        };
        if sequence != 0 {
            self.last = Some(Exchange { sequence, request, response: response.clone() });
        }
        Ok(response)
    }

    fn reset(&mut self, request: &proto::ResetRequest) -> Result<proto::ResetResponse, Error> {
        let reset = Reset::try_from(request)?;
        self.pool.start(&reset)?;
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
            let mut batch = Batch::new(self.spec());
            let finals = self.pool.recv(batch.rows())?;
            let (batch, finals) =
                (proto::Batch::new(self.spec(), batch), proto::Finals::new(self.spec(), finals));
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
        check_response_bytes(bytes, "ask for fewer indices")?;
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
    ) -> Result<proto::SnapshotResponse, Error> {
        let indices = chosen(&request.indices);
        let mut bytes = self.spec().settings_json.len() as u64;
        for index in self.spec().check_indices(indices)? {
            bytes += snapshot_bytes(&self.pool.episode(index)?.board);
        }
        check_response_bytes(bytes, "ask for fewer indices")?;
        Ok(proto::SnapshotResponse { snapshot: self.pool.snapshot(indices)?.into() })
    }

    fn restore(
        &mut self,
        request: &proto::RestoreRequest,
    ) -> Result<proto::RestoreResponse, Error> {
        let snapshots: Vec<&[u8]> =
            request.snapshots.iter().map(|snapshot| &snapshot[..]).collect();
        self.pool.restore(Restore {
            snapshots: &snapshots,
            indices: chosen(&request.indices),
            seed: request.seed,
        })?;
        Ok(proto::RestoreResponse { batch: self.standing_batch()? })
    }

    fn standing_batch(&mut self) -> Result<Option<proto::Batch>, Error> {
        if !self.arrays {
            return Ok(None);
        }
        let mut batch = Batch::new(self.spec());
        self.pool.observe(batch.rows())?;
        Ok(Some(proto::Batch::new(self.spec(), batch)))
    }
}
