//! The gRPC services, with health checks and reflection.

mod env_service;
mod limits;
mod listener;
mod pools;
mod score_service;
mod session;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use tonic::transport::Server;

use crate::env::Error;
use crate::wire::proto::env_service_server::EnvServiceServer;
use crate::wire::proto::score_service_server::ScoreServiceServer;
use crate::wire::{FRAME_BYTES, RESPONSE_MAX_BYTES, WINDOW_BYTES, proto};
pub use limits::Limits;
pub use listener::Listener;
use pools::Pools;

/// How long calls in progress get to finish at shutdown. Idle streams would wait for ever.
const DRAIN_DEADLINE: Duration = Duration::from_secs(2);

pub type ServeError = Box<dyn std::error::Error + Send + Sync>;

/// Serves until `shutdown` completes.
pub async fn serve(
    listener: Listener,
    limits: Limits,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServeError> {
    let pools = Arc::new(Pools::new(limits));
    let env = EnvServiceServer::new(env_service::Service::new(pools.clone()))
        .max_decoding_message_size(limits.request_max_bytes())
        .max_encoding_message_size(RESPONSE_MAX_BYTES);
    let score = ScoreServiceServer::new(score_service::Service::new())
        .max_decoding_message_size(limits.request_max_bytes())
        .max_encoding_message_size(RESPONSE_MAX_BYTES);

    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<EnvServiceServer<env_service::Service>>().await;
    reporter.set_serving::<ScoreServiceServer<score_service::Service>>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };

    let router = Server::builder()
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_frame_size(FRAME_BYTES)
        .add_service(env)
        .add_service(score)
        .add_service(health)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?);

    let (drain, draining) = oneshot::channel();
    let deadline = async {
        shutdown.await;
        drop::<oneshot::Sender<()>>(drain);
        tokio::time::sleep(DRAIN_DEADLINE).await;
    };
    tokio::select! {
        served = listener.serve(router, async { draining.await.unwrap_or(()) }) => Ok(served?),
        () = deadline => Ok(()),
        never = pools.expire_idle() => match never {},
    }
}

/// Runs slow work off the threads that serve calls. It finishes even if the caller has gone.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let finished = tokio::task::spawn_blocking(work).await;
    finished.unwrap_or_else(|error| {
        Err(Error::Connection(format!("the server could not finish: {error}")))
    })
}
