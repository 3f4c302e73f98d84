//! Every request that is no gRPC call: those of OpenEnv, and those of the live page.

mod json;

use std::sync::Arc;

use http::{Request, Response, StatusCode};
use tonic::body::Body;

use super::openenv::{self, Sessions};
use super::watch::{self, Watch};
use crate::server::net::check_site;
use crate::server::pools::Pools;
use crate::server::{Access, Peer};
pub use json::*;

pub struct Web {
    sessions: Arc<Sessions>,
    watch: Option<Arc<Watch>>,
}

impl Web {
    pub fn new(pools: &Arc<Pools>) -> Self {
        Self {
            sessions: Sessions::new(pools.clone()),
            watch: pools.directory.clone().map(Watch::new),
        }
    }

    pub async fn answer(
        &self,
        request: Request<Body>,
        peer: Arc<Peer>,
        access: &Access,
    ) -> Response<Body> {
        if let Err(error) = check_site(&request, access) {
            return detail(StatusCode::FORBIDDEN, &error.to_string());
        }
        let answered = match (watch::has_path(request.uri().path()), &self.watch) {
            (true, Some(watch)) => watch.answer(request, peer, access).await,
            (true, None) => Err(watch::turned_off()),
            _ => openenv::answer(&self.sessions, request, peer, access).await,
        };
        answered.unwrap_or_else(|error| refusal(&error))
    }
}
