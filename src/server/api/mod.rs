//! The protocols. Each request is admitted here, and then only translated to the core and back.

mod dm_env_rpc;
mod grpc;
mod metrics_page;
mod openenv;
mod rpc;
mod watch;
mod web;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response, StatusCode};
use tonic::Status;
use tonic::body::Body;

use super::limits::{Budget, Peer, Quota};
use super::pools::activity::Kind;
use super::{Access, Limits, ServeError};
use crate::env::Error;
use crate::platform::process::return_free_memory;
use crate::platform::sockets::Stream;
use grpc::Grpc;
pub use metrics_page::MetricsPage;
use openenv::Sessions;
pub use openenv::WebSocket;
use watch::Watch;

/// All of a server but its sockets.
pub struct Api {
    pub(super) budget: Arc<Budget>,
    pub(super) access: Access,
    grpc: Grpc,
    sessions: Arc<Sessions>,
    watch: Option<Arc<Watch>>,
}

impl Api {
    /// # Errors
    /// If the proto files that were built in cannot be read.
    pub async fn new(limits: Limits, access: Access) -> Result<Self, ServeError> {
        let (grpc, sessions) = (Grpc::new(limits).await?, Sessions::new(limits));
        let watch = access.watch.then(Watch::new);
        if let Some(watch) = &watch {
            grpc.pools.show_in(&watch.directory, Kind::Pool);
            grpc.worlds.show_in(&watch.directory, Kind::World);
            sessions.pools.show_in(&watch.directory, Kind::Session);
        }
        Ok(Self { budget: Arc::new(Budget::new(limits)), access, grpc, sessions, watch })
    }

    /// A client that has no socket, to give to [`Self::answer`].
    pub fn peer(&self) -> Arc<Peer> {
        Peer::new(self.budget.clone(), Quota::new(u64::MAX))
    }

    /// Answers one gRPC call or HTTP request. If the response has a [`WebSocket`] among its
    /// extensions, the connection goes on with [`Self::talk`].
    pub async fn answer(&self, request: Request<Body>, peer: Arc<Peer>) -> Response<Body> {
        if grpc::is_call(&request) {
            return self.grpc.answer(request, peer, &self.access).await;
        }
        if let Err(error) = self.access.check_site(&request) {
            return web::detail(StatusCode::FORBIDDEN, &error.to_string());
        }
        let answered = match (watch::has_path(request.uri().path()), &self.watch) {
            (true, Some(watch)) => Box::pin(watch.answer(request, peer, &self.access)).await,
            (true, None) => Err(watch::turned_off()),
            _ => Box::pin(openenv::answer(&self.sessions, request, peer, &self.access)).await,
        };
        answered.unwrap_or_else(|error| web::refusal(&error))
    }

    /// Serves a WebSocket until its client goes, or `closing` completes.
    ///
    /// # Errors
    /// If the connection breaks, or its client breaks the protocol.
    pub async fn talk(
        &self,
        socket: WebSocket,
        stream: impl Stream,
        peer: Arc<Peer>,
        closing: impl Future + Unpin,
    ) -> Result<(), ServeError> {
        Ok(Box::pin(socket.talk(&self.sessions, stream, peer, closing)).await?)
    }

    /// The error in the request's own protocol.
    pub(super) fn refuse<B>(request: &Request<B>, error: Error) -> Response<Body> {
        if grpc::is_call(request) { Status::from(error).into_http() } else { web::refusal(&error) }
    }

    pub(super) async fn report_draining(&self) {
        self.grpc.report_draining().await;
    }

    /// Frees what clients have left behind, for as long as it is polled.
    pub(super) async fn expire_leases(&self) -> Infallible {
        let limits = self.budget.limits;
        let tick = (limits.lease().min(limits.lost_lease()) / 8).min(Duration::from_secs(5));
        let mut previous = self.budget.usage();
        loop {
            tokio::time::sleep(tick).await;
            let (pools, worlds) = (self.grpc.pools.expire(tick), self.grpc.worlds.expire(tick));
            let sessions = self.sessions.pools.expire(tick);
            if pools + worlds + sessions > 0 {
                tracing::info!(pools, worlds, sessions, "expired");
            }
            let usage = self.budget.usage();
            if usage.iter().zip(previous).any(|(now, before)| *now < before) {
                tokio::task::spawn_blocking(return_free_memory);
            }
            previous = usage;
        }
    }
}
