//! The pools of a server: how one is made and freed, and where its work runs.

use std::convert::Infallible;
use std::time::Duration;

use super::budget::{Budget, Reservation};
use super::leases::{Leases, OpenStream};
use super::session::{Plan, Session};
use super::{INLINE_MAX_NANOS, off_thread};
use crate::env::Error;
use crate::wire::proto::{self, play_request::Request, play_response::Response};

const UNKNOWN_POOL: &str =
    "pool_id names no pool: it was closed, has expired, or is not from this server's Create";

pub struct Pools {
    budget: Budget,
    leases: Leases<Tenant>,
}

struct Tenant {
    session: Session,
    _memory: Reservation,
}

impl Pools {
    pub fn new(budget: Budget) -> Self {
        Self { budget, leases: Leases::new(UNKNOWN_POOL) }
    }

    /// Answers a request from a unary call or a stream.
    pub async fn answer(
        &self,
        request: Request,
        stream: Option<&OpenStream>,
    ) -> Result<Response, Error> {
        let pool_id = match request {
            Request::Create(create) => {
                return self.create(create, stream).await.map(Response::Create);
            }
            Request::Close(close) => return self.close(&close.pool_id).await.map(Response::Close),
            Request::Reset(ref reset) => &reset.pool_id,
            Request::Step(ref step) => &step.pool_id,
            Request::Observe(ref observe) => &observe.pool_id,
            Request::Snapshot(ref snapshot) => &snapshot.pool_id,
            Request::Restore(ref restore) => &restore.pool_id,
        };
        let tenant = self.leases.renew(pool_id, stream)?;
        let mut tenant = tenant.lock_owned().await;
        if tenant.session.nanos(&request) <= INLINE_MAX_NANOS {
            return tenant.session.answer(request);
        }
        off_thread(move || tenant.session.answer(request)).await
    }

    async fn create(
        &self,
        request: proto::CreateRequest,
        stream: Option<&OpenStream>,
    ) -> Result<proto::CreateResponse, Error> {
        let budget = self.budget.clone();
        let (tenant, response) = off_thread(move || {
            let plan = Plan::new(request)?;
            let remedy = "lower num_envs or size, or close a pool";
            let _memory = budget.reserve(plan.memory_bytes(), "pool", remedy)?;
            let session = Session::new(plan)?;
            let response = proto::CreateResponse::new(String::new(), session.spec());
            Ok((Tenant { session, _memory }, response))
        })
        .await?;
        Ok(proto::CreateResponse { pool_id: self.leases.grant(tenant, stream), ..response })
    }

    async fn close(&self, pool_id: &str) -> Result<proto::CloseResponse, Error> {
        let tenant = self.leases.end(pool_id)?;
        off_thread(move || {
            drop(tenant);
            Ok(proto::CloseResponse {})
        })
        .await
    }

    pub async fn expire_idle(&self, term: Duration) -> Infallible {
        self.leases.expire_idle(term).await
    }
}
