//! The server. `net` accepts connections, `api` translates each protocol, `pools` does the work,
//! and `limits` decides how much of it a client may ask for.

mod api;
mod limits;
mod net;
mod pools;
mod work;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

pub use api::{Api, WebSocket, serve_metrics};
pub use limits::{Limits, Peer};
pub use net::{Access, AccessFlags, Listener};

pub type ServeError = Box<dyn std::error::Error + Send + Sync>;

/// Serves until `shutdown` completes, and then lets open calls finish for the time that the limits
/// allow. Connections get threads of the server's own.
///
/// # Errors
/// If those threads cannot be started.
pub async fn serve(
    listener: Listener,
    limits: Limits,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServeError> {
    let api = Arc::new(Api::new(limits, listener.access.clone()).await?);
    let (threads, draining) = (net::Threads::start(limits.threads())?, watch::Sender::new(()));
    let memory_max_mib = api.budget.memory.max >> 20;
    tracing::info!(address = %listener.address(), memory_max_mib, "serving");
    let accepting = listener.accept_each(|accepted| {
        threads.spawn(|load| net::serve(accepted, api.clone(), load, draining.subscribe()));
    });
    tokio::select! {
        () = shutdown => {}
        never = accepting => match never {},
        never = api.pools.expire_leases(&api.budget) => match never {},
    }
    tracing::info!(connections = api.budget.connections.used(), "draining");
    api.grpc.report_draining().await;
    draining.send_replace(());
    timeout(Duration::from_secs(limits.drain_secs.into()), draining.closed()).await.ok();
    tracing::info!(connections_cut = api.budget.connections.used(), "stopped");
    Ok(())
}

/// None of our locks guards a state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
