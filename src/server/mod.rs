//! The gRPC services, with health checks and reflection.

mod access;
mod budget;
mod call;
mod connection;
mod dm_env_rpc;
mod env_service;
mod footprint;
mod intake;
mod lanes;
mod leases;
mod limits;
mod listener;
mod pools;
mod process;
mod quota;
mod repeats;
mod run_service;
mod score_service;
mod services;
mod session;
mod threads;
mod turns;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;
use tonic_health::ServingStatus;

pub use access::{Access, AccessFlags};
pub use call::Activity;
use lanes::Lanes;
pub use limits::Limits;
pub use listener::Listener;
pub use process::prepare_process;
pub use services::Services;

pub type ServeError = Box<dyn std::error::Error + Send + Sync>;

/// Serves until `shutdown` completes, and then drains. Connections get threads of the server's own.
pub async fn serve(
    listener: Listener,
    limits: Limits,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServeError> {
    let services = Arc::new(Services::new(limits, listener.access).await?);
    let (mut lanes, draining) = (Lanes::start(limits.lanes())?, watch::Sender::new(()));
    let memory_max_mib = services.budget.memory_max_bytes() >> 20;
    tracing::info!(address = %listener.address, memory_max_mib, "serving");
    let accepting = listener.socket.accept_each(|accepted| {
        lanes.spawn(connection::serve(accepted, services.clone(), draining.subscribe()));
    });
    tokio::select! {
        () = shutdown => {}
        never = accepting => match never {},
        never = services.tidy() => match never {},
    }
    tracing::info!(connections = draining.receiver_count(), "draining");
    services.report_health(ServingStatus::NotServing).await;
    draining.send_replace(());
    tokio::time::timeout(limits.drain(), draining.closed()).await.ok();
    tracing::info!(connections_cut = draining.receiver_count(), "stopped");
    Ok(())
}

/// None of our locks guards a state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
