//! The gRPC services, with health checks and reflection.

mod access;
mod budget;
mod dm_env_rpc;
mod env_service;
mod lanes;
mod leases;
mod limits;
mod listener;
mod pools;
mod run_service;
mod score_service;
mod session;

use std::sync::Arc;

use tonic::service::Routes;

use crate::env::Error;
use crate::wire::proto::env_service_server::EnvServiceServer;
use crate::wire::proto::run_service_server::RunServiceServer;
use crate::wire::proto::score_service_server::ScoreServiceServer;
use crate::wire::{RESPONSE_MAX_BYTES, proto};
pub use access::{Access, AccessFlags};
use budget::Budget;
use dm_env_rpc::{EnvironmentServer, Worlds};
pub use limits::Limits;
pub use listener::Listener;
use pools::Pools;

pub type ServeError = Box<dyn std::error::Error + Send + Sync>;

/// Serves until `shutdown` completes. Connections are handled on threads of the server's own.
pub async fn serve(
    listener: Listener,
    limits: Limits,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServeError> {
    let budget = Budget::new(limits);
    let pools = Arc::new(Pools::new(budget.clone()));
    let worlds = Arc::new(Worlds::new(budget));
    let env = EnvServiceServer::new(env_service::Service::new(pools.clone()))
        .max_decoding_message_size(limits.request_max_bytes())
        .max_encoding_message_size(RESPONSE_MAX_BYTES);
    let score = ScoreServiceServer::new(score_service::Service::new())
        .max_decoding_message_size(limits.request_max_bytes())
        .max_encoding_message_size(RESPONSE_MAX_BYTES);
    let run = RunServiceServer::new(run_service::Service::new(limits))
        .max_decoding_message_size(limits.request_max_bytes());
    let dm_env = EnvironmentServer::new(dm_env_rpc::Service::new(worlds.clone()))
        .max_decoding_message_size(limits.request_max_bytes())
        .max_encoding_message_size(RESPONSE_MAX_BYTES);

    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<EnvServiceServer<env_service::Service>>().await;
    reporter.set_serving::<ScoreServiceServer<score_service::Service>>().await;
    reporter.set_serving::<RunServiceServer<run_service::Service>>().await;
    reporter.set_serving::<EnvironmentServer<dm_env_rpc::Service>>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };

    let routes = Routes::new(env)
        .add_service(score)
        .add_service(run)
        .add_service(dm_env)
        .add_service(health)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?);
    tokio::select! {
        served = listener.serve(limits.lanes(), &routes, shutdown) => served,
        never = pools.expire_idle(limits.lease()) => match never {},
        never = worlds.expire_idle(limits.lease()) => match never {},
    }
}

/// Shorter work runs on the thread that took the call, since a hand-off would cost as much.
const INLINE_MAX_NANOS: u64 = 250_000;

/// Runs slow work off the threads that serve calls. It finishes even if the caller has gone.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let finished = tokio::task::spawn_blocking(work).await;
    finished.unwrap_or_else(|error| {
        Err(Error::Connection(format!("the server could not finish: {error}")))
    })
}
