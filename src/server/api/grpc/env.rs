//! `EnvService`. A unary call is answered as the Play request of the same name.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use tonic::Status;

use crate::env::{CurriculumChange, Error, Reset, Restore};
use crate::server::api::rpc::{Replies, Reply, Requests, count_streamed};
use crate::server::limits::{Limits, RequestContext};
use crate::server::pools::{Command, HostedPool, NewPool, Output, Pools, Update};
use crate::wire::proto::{self, play_request::Request, play_response::Response};

/// Makes the reply of a unary call or of a stream.
type Encode = fn(Response, Option<RequestContext>) -> Reply;

pub fn pools(limits: Limits) -> Arc<Pools> {
    let unknown =
        "pool_id names no pool: it was closed, has expired, or is not from this server's Create";
    Pools::new(limits, unknown)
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

pub fn play(pools: Arc<Pools>, requests: Requests) -> Replies {
    let encode: Encode =
        |response, context| Reply::new(&proto::PlayResponse { response: Some(response) }, context);
    let next = move |(pools, mut requests): (Arc<Pools>, Box<Requests>)| async move {
        let Some((proto::PlayRequest { request }, context)) = requests.next().await? else {
            return Ok(None);
        };
        let reply = match request {
            Some(request) => {
                count_streamed("Play", kind_of(&request));
                answer(&pools, request, context, encode).await
            }
            None => Err(Error::Invalid("a PlayRequest must hold one request, such as step".into())),
        };
        let reply = reply.unwrap_or_else(|error| encode(Response::Refusal(error.into()), None));
        Ok(Some((reply, (pools, requests))))
    };
    stream::try_unfold((pools, Box::new(requests)), next).boxed()
}

fn kind_of(request: &Request) -> &'static str {
    match request {
        Request::Create(_) => "create",
        Request::Reset(_) => "reset",
        Request::Step(_) => "step",
        Request::Observe(_) => "observe",
        Request::Snapshot(_) => "snapshot",
        Request::Restore(_) => "restore",
        Request::SetCurriculum(_) => "set_curriculum",
        Request::Close(_) => "close",
    }
}

async fn answer(
    pools: &Pools,
    mut request: Request,
    context: RequestContext,
    encode: Encode,
) -> Result<Reply, Error> {
    // How many envs it reads whole, where 0 is all. A step reads none.
    let (pool_id, envs) = match &mut request {
        Request::Create(create) => {
            let created = move |id, spec: &_, context| {
                encode(Response::Create(proto::CreateResponse::new(id, spec)), Some(context))
            };
            let name = std::mem::take(&mut create.name);
            let new = new_pool(std::mem::take(create))?;
            return pools.create_named(name, new, (), context, created).await;
        }
        Request::Close(close) => {
            pools.close(&close.pool_id, &context, |()| Ok::<_, Error>(())).await?;
            return Ok(encode(Response::Close(proto::CloseResponse {}), None));
        }
        Request::Step(step) => (&mut step.pool_id, None),
        Request::Reset(reset) => (&mut reset.pool_id, Some(reset.starts.len())),
        Request::Observe(observe) => (&mut observe.pool_id, Some(observe.indices.len())),
        Request::Snapshot(snapshot) => (&mut snapshot.pool_id, Some(snapshot.indices.len())),
        Request::Restore(restore) => (&mut restore.pool_id, Some(restore.indices.len())),
        Request::SetCurriculum(change) => (&mut change.pool_id, Some(change.indices.len())),
    };
    let pool_id = std::mem::take(pool_id);
    let nanos = |pool: &HostedPool, _: &()| match envs {
        None => pool.step_nanos(),
        Some(0) => pool.board_nanos(pool.spec().num_envs),
        Some(envs) => pool.board_nanos(envs),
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
    Ok(NewPool {
        autoreset: request.checked_autoreset()?,
        settings: request.settings.unwrap_or_default().try_into()?,
        num_envs: request.num_envs.unwrap_or(1),
        output,
        seed: request.seed,
        recoverable: request.recoverable,
    })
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
            let episodes = match (request.states || !pool.has_arrays(), chosen(&request.indices)) {
                (true, indices) => pool.episodes(indices, context)?,
                (false, None) => Vec::new(),
                (false, Some(_)) => {
                    return Err(Error::Invalid(
                        "indices is allowed only when states is true".into(),
                    ));
                }
            };
            let states =
                episodes.into_iter().map(|(index, env)| proto::State::new(index, env)).collect();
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
    match update {
        Update::Arrays(batch, finals) => proto::StepResponse {
            batch: Some(proto::Batch::new(pool.spec(), batch)),
            finals: proto::Finals::new(pool.spec(), &finals),
            changes: None,
        },
        Update::Changes(changes) => {
            proto::StepResponse { changes: Some(changes.into()), ..Default::default() }
        }
    }
}
