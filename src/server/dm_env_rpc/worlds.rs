//! The worlds of a server, by name.

use std::convert::Infallible;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;
use tonic::Status;

use super::settings::{self, Tensors};
use super::world::World;
use crate::env::Error;
use crate::server::budget::Budget;
use crate::server::leases::{Leases, OpenStream, Shared};
use crate::server::off_thread;

const UNKNOWN_WORLD: &str = "world_name names no world: it was destroyed, has expired, or is not \
                             from this server's CreateWorld";

pub struct Worlds {
    budget: Budget,
    leases: Leases<World>,
}

impl Worlds {
    pub fn new(budget: Budget) -> Self {
        Self { budget, leases: Leases::new(UNKNOWN_WORLD) }
    }

    pub async fn expire_idle(&self, term: Duration) -> Infallible {
        self.leases.expire_idle(term).await
    }

    pub(super) async fn create(
        &self,
        tensors: Tensors,
        stream: &OpenStream,
    ) -> Result<String, Error> {
        let budget = self.budget.clone();
        let world = off_thread(move || {
            let (settings, seed) = settings::of_world(tensors)?;
            World::new(&settings, seed, &budget)
        });
        Ok(self.leases.grant(world.await?, Some(stream)))
    }

    /// With a `stream`, the world stays for as long as that is open.
    pub(super) fn find(
        &self,
        name: &str,
        stream: Option<&OpenStream>,
    ) -> Result<Shared<World>, Error> {
        self.leases.renew(name, stream)
    }

    /// Locks a world that has no agent.
    pub(super) async fn vacant(&self, name: &str) -> Result<OwnedMutexGuard<World>, Status> {
        let world = self.find(name, None)?.lock_owned().await;
        if world.has_agent() {
            return Err(Status::failed_precondition(
                "the world has an agent, which must send LeaveWorld or end its stream first",
            ));
        }
        Ok(world)
    }

    pub(super) async fn destroy(&self, name: &str) -> Result<(), Status> {
        let locked = self.vacant(name).await?;
        let world = self.leases.end(name)?;
        let freed = off_thread(move || {
            drop((locked, world));
            Ok(())
        });
        Ok(freed.await?)
    }
}
