//! The protocols. Each request is admitted here, and then only translated to the core and back.

mod dm_env_rpc;
mod grpc;
mod metrics_page;
mod openenv;
mod rpc;
mod watch;
mod web;

use std::sync::Arc;

use http::{Request, Response};
use tonic::Status;
use tonic::body::Body;

use super::limits::{Budget, Peer, Quota};
use super::pools::Pools;
use super::{Access, Limits, ServeError};
use crate::env::Error;
pub use metrics_page::serve_metrics;
pub use openenv::WebSocket;

/// All of a server but its sockets.
pub struct Api {
    pub(super) budget: Arc<Budget>,
    pub(super) access: Access,
    pub(super) pools: Arc<Pools>,
    pub(super) grpc: grpc::Grpc,
    web: web::Web,
}

impl Api {
    /// # Errors
    /// If the proto files that were built in cannot be read.
    pub async fn new(limits: Limits, access: Access) -> Result<Self, ServeError> {
        let pools = Arc::new(Pools::new(access.flags.watch));
        let (grpc, web) = (grpc::Grpc::new(pools.clone()).await?, web::Web::new(&pools));
        Ok(Self { budget: Budget::new(limits).into(), access, pools, grpc, web })
    }

    /// A client that has no socket, to give to [`Self::answer`].
    pub fn peer(&self) -> Arc<Peer> {
        Peer::new(self.budget.clone(), Quota::new(u64::MAX))
    }

    /// Answers one gRPC call or HTTP request. If the response has a [`WebSocket`] among its
    /// extensions, the connection goes on with [`WebSocket::talk`].
    pub async fn answer(&self, request: Request<Body>, peer: Arc<Peer>) -> Response<Body> {
        match grpc::is_call(&request) {
            true => self.grpc.answer(request, peer, &self.access).await,
            false => Box::pin(self.web.answer(request, peer, &self.access)).await,
        }
    }

    /// The error in the request's own protocol.
    pub(super) fn refuse<B>(request: &Request<B>, error: Error) -> Response<Body> {
        if grpc::is_call(request) { Status::from(error).into_http() } else { web::refusal(&error) }
    }
}
