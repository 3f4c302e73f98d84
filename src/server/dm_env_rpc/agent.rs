//! One stream: the world that it has joined, and which requests that allows.

use std::sync::Arc;

use tonic::Status;

use super::Worlds;
use super::proto::environment_response::Payload as Response;
use super::proto::{self, environment_request::Payload as Request};
use super::settings::{self, Tensors};
use super::world::{Seat, World};
use crate::server::call::Call;
use crate::server::threads::{INLINE_MAX_NANOS, off_thread};

type Guard = tokio::sync::OwnedMutexGuard<World>;

pub struct Agent {
    worlds: Arc<Worlds>,
    call: Arc<Call>,
    /// By name, so that the world of a frozen agent expires.
    joined: Option<(String, Seat)>,
}

impl Agent {
    pub fn new(worlds: Arc<Worlds>, call: Arc<Call>) -> Self {
        Self { worlds, call, joined: None }
    }

    pub async fn answer(&mut self, request: Option<Request>) -> Result<Response, Status> {
        let empty = || {
            Status::invalid_argument("an EnvironmentRequest must hold one request, such as step")
        };
        Ok(match request.ok_or_else(empty)? {
            Request::CreateWorld(create) => {
                let world_name = self.worlds.create(create.settings, &self.call).await?;
                Response::CreateWorld(proto::CreateWorldResponse { world_name })
            }
            Request::JoinWorld(join) => Response::JoinWorld(self.join(join).await?),
            Request::Step(step) => Response::Step(self.step(step).await?),
            Request::Reset(request) => {
                let mut world = self.prepare(self.joined_world().await?, request.settings).await?;
                world.give_up_episode();
                Response::Reset(proto::ResetResponse { specs: Some(world.specs()) })
            }
            Request::ResetWorld(reset) => Response::ResetWorld(self.reset_world(reset).await?),
            Request::LeaveWorld(_) => {
                self.joined = None;
                Response::LeaveWorld(proto::LeaveWorldResponse {})
            }
            Request::DestroyWorld(destroy) => {
                self.worlds.destroy(&destroy.world_name, &self.call).await?;
                Response::DestroyWorld(proto::DestroyWorldResponse {})
            }
            Request::Extension(_) => {
                return Err(Status::unimplemented("this server has no dm_env_rpc extensions"));
            }
        })
    }

    async fn join(
        &mut self,
        request: proto::JoinWorldRequest,
    ) -> Result<proto::JoinWorldResponse, Status> {
        if self.joined.is_some() {
            return Err(Status::failed_precondition(
                "this stream has joined a world already; send LeaveWorld first",
            ));
        }
        let world = self
            .prepare(self.worlds.vacant(&request.world_name, &self.call).await?, request.settings);
        let mut world = world.await?;
        self.joined = Some((request.world_name, world.seat_agent()));
        Ok(proto::JoinWorldResponse { specs: Some(world.specs()) })
    }

    async fn step(&self, request: proto::StepRequest) -> Result<proto::StepResponse, Status> {
        let mut world = self.joined_world().await?;
        if world.step_nanos() <= INLINE_MAX_NANOS {
            return Ok(world.step(&request, &self.call)?);
        }
        let call = self.call.clone();
        Ok(off_thread(move || world.step(&request, &call)).await?)
    }

    async fn reset_world(
        &self,
        request: proto::ResetWorldRequest,
    ) -> Result<proto::ResetWorldResponse, Status> {
        let world = self.worlds.find(&request.world_name, &self.call).await?;
        let is_own = self.joined.as_ref().is_some_and(|(own, _)| *own == request.world_name);
        let mut world = self.prepare(world, request.settings).await?;
        if is_own {
            world.give_up_episode();
        } else {
            world.interrupt_episode();
        }
        Ok(proto::ResetWorldResponse {})
    }

    async fn joined_world(&self) -> Result<Guard, Status> {
        let (name, _) = self.joined.as_ref().ok_or_else(|| {
            Status::failed_precondition("this stream is in no world; send JoinWorld first")
        })?;
        Ok(self.worlds.find(name, &self.call).await?)
    }

    /// Applies the settings of a join or a reset. Without any, no level is drawn yet: agents reset
    /// right after they join, and must still get the first episode of their seed.
    async fn prepare(&self, mut world: Guard, tensors: Tensors) -> Result<Guard, Status> {
        if tensors.is_empty() {
            return Ok(world);
        }
        let call = self.call.clone();
        let prepared = off_thread(move || {
            world.prepare_episode(&settings::of_episode(tensors)?, &call)?;
            Ok(world)
        });
        Ok(prepared.await?)
    }
}
