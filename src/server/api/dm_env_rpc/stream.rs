//! One stream: the world that it has joined, and which requests that allows.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use tonic::Status;

use super::Worlds;
use super::generated::google::rpc;
use super::proto::environment_response::Payload as Response;
use super::proto::{self, environment_request::Payload as Request};
use super::settings;
use super::world::{ChosenBy, World};
use crate::env::{Autoreset, Error};
use crate::server::api::rpc::{Replies, Reply, Requests, count_streamed};
use crate::server::limits::RequestContext;
use crate::server::pools::{HostedPool, NewPool, Output};
use crate::server::work;

/// The time of a request that may read a million apples, or draw the largest board.
const SLOW: u64 = 100_000_000;

struct Stream {
    worlds: Arc<Worlds>,
    requests: Requests,
    /// The world's name, so that the world of a frozen agent expires, and the seat in it. Dropping
    /// the seat leaves the world, however the stream ends.
    joined: Option<(String, Arc<()>)>,
}

pub fn process(worlds: Arc<Worlds>, requests: Requests) -> Replies {
    let next = |mut stream: Box<Stream>| async move {
        let Some((proto::EnvironmentRequest { payload }, context)) = stream.requests.next().await?
        else {
            return Ok(None);
        };
        let reply = stream.answer(payload, context).await.unwrap_or_else(|status| {
            let (code, message) = (status.code().into(), status.message().into());
            encode(Response::Error(rpc::Status { code, message, details: Vec::new() }), None)
        });
        Ok(Some((reply, stream)))
    };
    stream::try_unfold(Box::new(Stream { worlds, requests, joined: None }), next).boxed()
}

fn encode(response: Response, context: Option<RequestContext>) -> Reply {
    Reply::new(&proto::EnvironmentResponse { payload: Some(response) }, context)
}

fn kind_of(request: &Request) -> &'static str {
    match request {
        Request::CreateWorld(_) => "create_world",
        Request::JoinWorld(_) => "join_world",
        Request::Step(_) => "step",
        Request::Reset(_) => "reset",
        Request::ResetWorld(_) => "reset_world",
        Request::LeaveWorld(_) => "leave_world",
        Request::DestroyWorld(_) => "destroy_world",
        Request::Extension(_) => "extension",
    }
}

impl Stream {
    async fn answer(
        &mut self,
        request: Option<Request>,
        context: RequestContext,
    ) -> Result<Reply, Status> {
        let empty = "an EnvironmentRequest must hold one request, such as step";
        let request = request.ok_or_else(|| Status::invalid_argument(empty))?;
        count_streamed("Process", kind_of(&request));
        let response = match request {
            Request::CreateWorld(create) => self.create(create, context).await?,
            Request::JoinWorld(join) => self.join(join, context).await?,
            Request::Step(step) => {
                let name = self.joined_name()?;
                let reply = move |pool: &mut _, world: &mut World, mut context| {
                    let response = Response::Step(world.step(pool, &step, &mut context)?);
                    Ok(encode(response, Some(context)))
                };
                let nanos = |pool: &_, world: &World| world.step_nanos(pool);
                return self.worlds.with(&name, context, nanos, reply).await;
            }
            Request::Reset(reset) => {
                let name = self.joined_name()?;
                let specs = self.reset(&name, reset.settings, ChosenBy::Agent, context).await?;
                Response::Reset(proto::ResetResponse { specs: Some(specs) })
            }
            Request::ResetWorld(proto::ResetWorldRequest { world_name, settings }) => {
                let is_own = self.joined.as_ref().is_some_and(|(own, _)| *own == world_name);
                let by = if is_own { ChosenBy::Agent } else { ChosenBy::Another };
                self.reset(&world_name, settings, by, context).await?;
                Response::ResetWorld(proto::ResetWorldResponse {})
            }
            Request::LeaveWorld(_) => {
                self.joined = None;
                Response::LeaveWorld(proto::LeaveWorldResponse {})
            }
            Request::DestroyWorld(destroy) => {
                self.worlds.close(&destroy.world_name, &context, World::check_vacant).await?;
                Response::DestroyWorld(proto::DestroyWorldResponse {})
            }
            Request::Extension(_) => {
                return Err(Status::unimplemented("this server has no dm_env_rpc extensions"));
            }
        };
        Ok(encode(response, None))
    }

    async fn create(
        &mut self,
        request: proto::CreateWorldRequest,
        mut context: RequestContext,
    ) -> Result<Response, Error> {
        let read =
            move || Ok::<_, Error>((settings::of_world(request.settings, &mut context)?, context));
        let ((settings, seed), context) = work::run_blocking(read).await?;
        let (autoreset, output) = (Autoreset::Disabled, Output::Arrays);
        let new = NewPool { settings, num_envs: 1, autoreset, output, seed, recoverable: false };
        let world_name =
            self.worlds.create(new, World::default(), context, |name, _, _| name).await?;
        Ok(Response::CreateWorld(proto::CreateWorldResponse { world_name }))
    }

    async fn join(
        &mut self,
        proto::JoinWorldRequest { world_name, settings }: proto::JoinWorldRequest,
        context: RequestContext,
    ) -> Result<Response, Status> {
        if self.joined.is_some() {
            let advice = "this stream has joined a world already; send LeaveWorld first";
            return Err(Status::failed_precondition(advice));
        }
        let join = move |pool: &mut HostedPool, world: &mut World, mut context| {
            let reset = settings::of_episode(settings, &mut context)?;
            Ok::<_, Status>((world.join(pool, reset, &mut context)?, World::specs(pool)))
        };
        let (seat, specs) = self.worlds.with(&world_name, context, |_, _| SLOW, join).await?;
        self.joined = Some((world_name, seat));
        Ok(Response::JoinWorld(proto::JoinWorldResponse { specs: Some(specs) }))
    }

    async fn reset(
        &mut self,
        name: &str,
        settings: settings::Tensors,
        by: ChosenBy,
        context: RequestContext,
    ) -> Result<proto::ActionObservationSpecs, Error> {
        let nanos = if settings.is_empty() && by == ChosenBy::Agent { 0 } else { SLOW };
        let reset = move |pool: &mut HostedPool, world: &mut World, mut context| {
            world.reset(pool, settings::of_episode(settings, &mut context)?, by, &mut context)?;
            Ok(World::specs(pool))
        };
        self.worlds.with(name, context, |_, _| nanos, reset).await
    }

    fn joined_name(&self) -> Result<String, Status> {
        let name = self.joined.as_ref().map(|(name, _)| name.clone());
        name.ok_or_else(|| {
            Status::failed_precondition("this stream is in no world; send JoinWorld first")
        })
    }
}
