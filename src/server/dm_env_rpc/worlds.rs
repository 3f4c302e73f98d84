//! The worlds of a server, by name.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tonic::Status;

use super::settings::{self, Tensors};
use super::world::World;
use crate::env::Error;
use crate::server::Limits;
use crate::server::call::Call;
use crate::server::leases::{Leases, Shared};
use crate::server::threads::off_thread;

const UNKNOWN_WORLD: &str = "world_name names no world: it was destroyed, has expired, or is not \
                             from this server's CreateWorld";

pub struct Worlds {
    leases: Leases<World>,
}

impl Worlds {
    pub fn new(limits: Limits) -> Self {
        Self { leases: Leases::new(limits, UNKNOWN_WORLD) }
    }

    pub fn expire(&self, tick: Duration) -> Vec<Shared<World>> {
        self.leases.expire(tick)
    }

    pub(super) async fn create(&self, tensors: Tensors, call: &Arc<Call>) -> Result<String, Error> {
        let working = call.clone();
        let world = off_thread(move || {
            let (settings, seed) = settings::of_world(tensors)?;
            World::new(&settings, seed, &working)
        });
        Ok(self.leases.grant(world.await?, false, call))
    }

    pub(super) async fn find(
        &self,
        name: &str,
        call: &Arc<Call>,
    ) -> Result<OwnedMutexGuard<World>, Error> {
        Ok(self.leases.renew(name, call)?.lock_owned().await)
    }

    /// Locks a world that has no agent.
    pub(super) async fn vacant(
        &self,
        name: &str,
        call: &Arc<Call>,
    ) -> Result<OwnedMutexGuard<World>, Status> {
        let world = self.find(name, call).await?;
        if world.has_agent() {
            return Err(Status::failed_precondition(
                "the world has an agent, which must send LeaveWorld or end its stream first",
            ));
        }
        Ok(world)
    }

    pub(super) async fn destroy(&self, name: &str, call: &Arc<Call>) -> Result<(), Status> {
        let locked = self.vacant(name, call).await?;
        let world = self.leases.end(name)?;
        let freed = off_thread(move || {
            drop((locked, world));
            Ok(())
        });
        Ok(freed.await?)
    }
}
