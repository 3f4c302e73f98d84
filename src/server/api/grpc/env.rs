//! `EnvService`. A unary call is answered as the Play request of the same name.

use std::mem::take;
use std::sync::Arc;

use tonic::Status;

use crate::env::{CurriculumChange, Error, Reset, Restore};
use crate::server::api::metrics_page::count_streamed;
use crate::server::api::rpc::{Replies, Reply, Requests};
use crate::server::limits::RequestContext;
use crate::server::pools::activity::Kind;
use crate::server::pools::{Command, HostedPool, NewPool, Output, Pools, ProtocolState, Update};
use crate::server::work;
use crate::wire::proto::{self, play_request::Request, play_response::Response};

/// Makes the reply of a unary call or of a stream.
type Encode = fn(Response, Option<RequestContext>) -> Reply;

/// This service keeps nothing beside its pools.
impl ProtocolState for () {
    const KIND: Kind = Kind::Pool;
    const NOT_FOUND: &str =
        "pool_id names no pool: it was closed, has expired, or is not from this server's Create";
}

macro_rules! unary_methods {
    ($($method:ident),*) => {
        pub async fn unary(pools: &Pools, name: &str, requests: Requests) -> Result<Replies, Status> {
            let (request, context) = match name {
                $(stringify!($method) => {
                    let (request, context) = requests.only().await?;
                    (Request::$method(request), context)
                })*
                _ => return Err(Status::unimplemented(name)),
            };
            let encode = |response, context| match response {
                $(Response::$method(response) => Reply::new(&response, context),)*
                Response::Refusal(_) => unreachable!("a unary call is refused by its status"),
            };
            Ok(answer(pools, request, context, encode).await?.alone())
        }
    };
}
unary_methods!(Create, Reset, Step, Observe, Snapshot, Restore, SetCurriculum, Close);

pub fn play(pools: Arc<Pools>, mut requests: Requests) -> Replies {
    let encode: Encode =
        |response, context| Reply::new(&proto::PlayResponse { response: Some(response) }, context);
    let empty = || Error::Invalid("a PlayRequest must hold one request, such as step".into());
    Box::pin(async_stream::try_stream! {
        while let Some((proto::PlayRequest { request }, context)) = requests.next().await? {
            let reply = match request.inspect(|request| count_streamed("Play", request.into())) {
                Some(request) => answer(&pools, request, context, encode).await,
                None => Err(empty()),
            };
            yield reply.unwrap_or_else(|error| encode(Response::Refusal(error.into()), None));
        }
    })
}

async fn answer(
    pools: &Pools,
    mut request: Request,
    context: RequestContext,
    encode: Encode,
) -> Result<Reply, Error> {
    // How many boards it reads whole, where 0 is all. A step reads none.
    let (pool_id, boards) = match &mut request {
        Request::Create(create) => {
            let (id, spec, context) = pools.create::<()>(new_pool(take(create))?, context).await?;
            let created = move || Response::Create(proto::CreateResponse::new(id, &spec));
            let nanos = context.reserved_bytes();
            return work::run(nanos, move || Ok(encode(created(), Some(context)))).await;
        }
        Request::Close(close) => {
            pools.close(&close.pool_id, &context, |&()| Ok(())).await?;
            return Ok(encode(Response::Close(proto::CloseResponse {}), None));
        }
        Request::Step(step) => (take(&mut step.pool_id), None),
        Request::Reset(reset) => (take(&mut reset.pool_id), Some(reset.starts.len())),
        Request::Observe(observe) => (take(&mut observe.pool_id), Some(observe.indices.len())),
        Request::Snapshot(snapshot) => (take(&mut snapshot.pool_id), Some(snapshot.indices.len())),
        Request::Restore(restore) => (take(&mut restore.pool_id), Some(restore.indices.len())),
        Request::SetCurriculum(change) => (take(&mut change.pool_id), Some(change.indices.len())),
    };
    let nanos = |pool: &HostedPool, _: &()| match boards {
        Some(0) => pool.nanos(pool.spec().num_envs),
        _ => pool.nanos(boards.unwrap_or(0)),
    };
    let reply = move |pool: &mut HostedPool, _: &mut (), mut context| {
        Ok(encode(translate(pool, &request, &mut context)?, Some(context)))
    };
    pools.with(&pool_id, context, nanos, reply).await
}

fn new_pool(request: proto::CreateRequest) -> Result<NewPool, Error> {
    let output = match proto::Encoding::try_from(request.encoding) {
        Ok(proto::Encoding::Unspecified | proto::Encoding::Arrays) => Output::Arrays,
        Ok(proto::Encoding::Changes) => Output::Changes,
        Err(unknown) => return Err(Error::Invalid(format!("encoding: {unknown}"))),
    };
    let autoreset = request.checked_autoreset()?;
    let proto::CreateRequest { settings, num_envs, seed, recoverable, name, .. } = request;
    let settings = settings.unwrap_or_default().try_into()?;
    Ok(NewPool { settings, num_envs, autoreset, output, seed, recoverable, name })
}

/// On the wire, no indices means all.
fn chosen(indices: &[i64]) -> Option<&[i64]> {
    (!indices.is_empty()).then_some(indices)
}

fn translate(
    pool: &mut HostedPool,
    request: &Request,
    context: &mut RequestContext,
) -> Result<Response, Error> {
    Ok(match request {
        Request::Reset(request) => {
            let reset = Reset::try_from(request)?;
            let update = pool.apply(Command::Reset(&reset), request.sequence, context)?;
            let proto::StepResponse { batch, changes, .. } = describe(pool, update);
            Response::Reset(proto::ResetResponse { batch, changes })
        }
        Request::Step(request) => {
            let actions = match (&request.actions[..], &request.packed_actions[..]) {
                ([], packed) => packed,
                (actions, []) => &pool.spec().config.actions.pack(actions)?,
                _ => return Err(Error::Invalid("give actions or packed_actions, not both".into())),
            };
            let update = pool.apply(Command::Step(actions), request.sequence, context)?;
            Response::Step(describe(pool, update))
        }
        Request::Restore(request) => {
            let snapshots = &Vec::from_iter(request.snapshots.iter().map(|bytes| &bytes[..]));
            let restore =
                Restore { snapshots, indices: chosen(&request.indices), seed: request.seed };
            let update = pool.apply(Command::Restore(restore), request.sequence, context)?;
            Response::Restore(proto::RestoreResponse { batch: describe(pool, update).batch })
        }
        Request::SetCurriculum(request) => {
            let change = CurriculumChange::try_from(request)?;
            pool.apply(Command::SetCurriculum(&change), request.sequence, context)?;
            Response::SetCurriculum(proto::SetCurriculumResponse {})
        }
        Request::Observe(request) => {
            let (indices, mut states) = (chosen(&request.indices), Vec::new());
            if request.states || !pool.has_arrays() {
                let episodes = pool.episodes(indices, context)?;
                states.extend(episodes.map(|(index, env)| proto::State::new(index, env)));
            } else if indices.is_some() {
                return Err(Error::Invalid("indices is allowed only when states is true".into()));
            }
            let batch = pool.observe(context)?.map(|batch| proto::Batch::new(pool.spec(), batch));
            Response::Observe(proto::ObserveResponse { batch, states })
        }
        Request::Snapshot(request) => {
            let snapshot = pool.snapshot(chosen(&request.indices), context)?.into();
            Response::Snapshot(proto::SnapshotResponse { snapshot })
        }
        Request::Create(_) | Request::Close(_) => unreachable!("these are not for one pool"),
    })
}

/// A step's response has every field that those of the other commands have.
fn describe(pool: &HostedPool, update: Update) -> proto::StepResponse {
    proto::StepResponse {
        batch: update.batch.map(|batch| proto::Batch::new(pool.spec(), batch)),
        finals: update.finals.and_then(|finals| proto::Finals::new(pool.spec(), &finals)),
        changes: update.changes.map(Into::into),
    }
}
