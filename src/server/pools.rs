//! The pools of a server: how one is made and freed, and where its work runs.

use std::sync::Arc;
use std::time::Duration;

use super::Limits;
use super::call::Call;
use super::leases::{Leases, Shared};
use super::session::Session;
use super::threads::{INLINE_MAX_NANOS, off_thread, step_aside};
use crate::env::Error;
use crate::wire::proto::{self, play_request::Request, play_response::Response};

const UNKNOWN_POOL: &str =
    "pool_id names no pool: it was closed, has expired, or is not from this server's Create";

pub struct Pools {
    leases: Leases<Session>,
}

impl Pools {
    pub fn new(limits: Limits) -> Self {
        Self { leases: Leases::new(limits, UNKNOWN_POOL) }
    }

    /// Answers a request from a unary call or a stream.
    pub async fn answer(&self, request: Request, call: &Arc<Call>) -> Result<Response, Error> {
        let pool_id = match request {
            Request::Create(create) => {
                return self.create(create, call).await.map(Response::Create);
            }
            Request::Close(close) => return self.close(&close.pool_id).await.map(Response::Close),
            Request::Reset(ref reset) => &reset.pool_id,
            Request::Step(ref step) => &step.pool_id,
            Request::Observe(ref observe) => &observe.pool_id,
            Request::Snapshot(ref snapshot) => &snapshot.pool_id,
            Request::Restore(ref restore) => &restore.pool_id,
        };
        let mut session = self.leases.renew(pool_id, call)?.lock_owned().await;
        if session.nanos(&request) <= INLINE_MAX_NANOS {
            return session.answer(&request, call);
        }
        let working = call.clone();
        let response = off_thread(move || session.answer(&request, &working)).await;
        if call.has_heavy_replies() {
            step_aside().await;
        }
        response
    }

    async fn create(
        &self,
        request: proto::CreateRequest,
        call: &Arc<Call>,
    ) -> Result<proto::CreateResponse, Error> {
        let (recoverable, working) = (request.recoverable, call.clone());
        let (session, response) = off_thread(move || {
            let session = Session::new(request, &working)?;
            let response = proto::CreateResponse::new(String::new(), session.spec());
            Ok((session, response))
        })
        .await?;
        tracing::debug!(envs = response.num_envs, recoverable, "created a pool");
        let pool_id = self.leases.grant(session, recoverable, call);
        Ok(proto::CreateResponse { pool_id, ..response })
    }

    async fn close(&self, pool_id: &str) -> Result<proto::CloseResponse, Error> {
        let session = self.leases.end(pool_id)?;
        tracing::debug!("closed a pool");
        // So that its memory is free by the response, even if a request is still at work.
        let session = session.lock_owned().await;
        off_thread(move || {
            drop(session);
            Ok(proto::CloseResponse {})
        })
        .await
    }

    pub fn expire(&self, tick: Duration) -> Vec<Shared<Session>> {
        self.leases.expire(tick)
    }
}
