//! One stream: the world that it has joined, and which requests that allows.

use std::sync::Arc;

use tonic::Code;

use super::generated::google::rpc;
use super::proto::environment_response::Payload as Response;
use super::proto::{self, environment_request::Payload as Request};
use super::settings;
use super::tensors::specs;
use super::world::{ChosenBy, World};
use crate::env::Error;
use crate::server::api::metrics_page::count_streamed;
use crate::server::api::rpc::{Replies, Reply, Requests};
use crate::server::limits::RequestContext;
use crate::server::pools::{HostedPool, Pools};
use crate::server::work::{self, LONG_NANOS};
use crate::wire::proto::Refusal;

struct Stream {
    pools: Arc<Pools>,
    /// The world's name, so that the world of a frozen agent expires, and the seat in it. Dropping
    /// the seat leaves the world, however the stream ends.
    joined: Option<(String, Arc<()>)>,
}

pub fn process(pools: Arc<Pools>, mut requests: Requests) -> Replies {
    let mut stream = Stream { pools, joined: None };
    Box::pin(async_stream::try_stream! {
        while let Some((proto::EnvironmentRequest { payload }, context)) = requests.next().await? {
            yield stream.answer(payload, context).await.unwrap_or_else(|error| {
                // The protocol has its own code for a request that comes at the wrong time.
                let is_untimely = matches!(error, Error::OutOfOrder(_));
                let Refusal { code, message, .. } = error.into();
                let code = if is_untimely { Code::FailedPrecondition } else { code.into() };
                encode(refusal(code, message), None)
            });
        }
    })
}

fn encode(response: Response, context: Option<RequestContext>) -> Reply {
    Reply::new(&proto::EnvironmentResponse { payload: Some(response) }, context)
}

fn refusal(code: Code, message: String) -> Response {
    Response::Error(rpc::Status { code: code.into(), message, details: Vec::new() })
}

impl Stream {
    async fn answer(
        &mut self,
        request: Option<Request>,
        mut context: RequestContext,
    ) -> Result<Reply, Error> {
        let empty = "an EnvironmentRequest must hold one request, such as step";
        let request = request.ok_or_else(|| Error::Invalid(empty.into()))?;
        count_streamed("Process", (&request).into());
        let response = match request {
            Request::CreateWorld(proto::CreateWorldRequest { settings }) => {
                let read = move || Ok((settings::of_world(settings, &mut context)?, context));
                let (new, context) = work::run(LONG_NANOS, read).await?;
                let (world_name, ..) = self.pools.create::<World>(new, context).await?;
                Response::CreateWorld(proto::CreateWorldResponse { world_name })
            }
            Request::JoinWorld(_) if self.joined.is_some() => {
                let advice = "this stream has joined a world already; send LeaveWorld first";
                return Err(Error::OutOfOrder(advice.into()));
            }
            Request::JoinWorld(proto::JoinWorldRequest { world_name, settings }) => {
                let join = |pool: &mut HostedPool, world: &mut World, mut context| {
                    let reset = settings::of_episode(settings, &mut context)?;
                    let seat = world.join()?;
                    world.reset(pool, reset, ChosenBy::Agent, &mut context)?;
                    Ok((seat, Some(specs(&pool.spec().config))))
                };
                let (seat, specs) =
                    self.pools.with(&world_name, context, |_, _| LONG_NANOS, join).await?;
                self.joined = Some((world_name, seat));
                Response::JoinWorld(proto::JoinWorldResponse { specs })
            }
            Request::Step(step) => {
                let reply = move |pool: &mut _, world: &mut World, mut context| {
                    let response = Response::Step(world.step(pool, &step, &mut context)?);
                    Ok(encode(response, Some(context)))
                };
                let nanos = |pool: &_, world: &World| world.step_nanos(pool);
                return self.pools.with(self.joined_name()?, context, nanos, reply).await;
            }
            Request::Reset(reset) => {
                let specs = self.reset(self.joined_name()?, reset.settings, context).await?;
                Response::Reset(proto::ResetResponse { specs: Some(specs) })
            }
            Request::ResetWorld(reset) => {
                self.reset(&reset.world_name, reset.settings, context).await?;
                Response::ResetWorld(proto::ResetWorldResponse {})
            }
            Request::LeaveWorld(_) => {
                self.joined = None;
                Response::LeaveWorld(proto::LeaveWorldResponse {})
            }
            Request::DestroyWorld(destroy) => {
                self.pools.close(&destroy.world_name, &context, World::check_vacant).await?;
                Response::DestroyWorld(proto::DestroyWorldResponse {})
            }
            Request::Extension(_) => {
                refusal(Code::Unimplemented, "this server has no dm_env_rpc extensions".into())
            }
        };
        Ok(encode(response, None))
    }

    async fn reset(
        &self,
        name: &str,
        settings: settings::Tensors,
        context: RequestContext,
    ) -> Result<proto::ActionObservationSpecs, Error> {
        let by = if self.joined_name() == Ok(name) { ChosenBy::Agent } else { ChosenBy::Another };
        let nanos = if settings.is_empty() && by == ChosenBy::Agent { 0 } else { LONG_NANOS };
        let reset = move |pool: &mut HostedPool, world: &mut World, mut context| {
            world.reset(pool, settings::of_episode(settings, &mut context)?, by, &mut context)?;
            Ok(specs(&pool.spec().config))
        };
        self.pools.with(name, context, |_, _| nanos, reset).await
    }

    fn joined_name(&self) -> Result<&str, Error> {
        let unjoined =
            || Error::OutOfOrder("this stream is in no world; send JoinWorld first".into());
        self.joined.as_ref().map(|(name, _)| name.as_str()).ok_or_else(unjoined)
    }
}
