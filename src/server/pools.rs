//! The pools of a server: who may make one, how long it lasts, and where its work runs.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::session::{Plan, Session};
use super::{Limits, off_thread};
use crate::env::{Error, fresh_seed};
use crate::wire::proto::{self, play_request::Request, play_response::Response};

/// Shorter work runs on the thread that took the call, since a hand-off would cost as much.
const INLINE_MAX_NANOS: u64 = 250_000;
/// The unit of the memory budget. It also covers a pool's bookkeeping.
const PAGE_BYTES: u64 = 4096;

pub struct Pools {
    limits: Limits,
    free_pages: Arc<Semaphore>,
    by_id: Mutex<HashMap<String, Lease>>,
}

struct Lease {
    tenant: Arc<tokio::sync::Mutex<Tenant>>,
    idle: Duration,
    /// The last stream that used the pool. While that is open, the pool stays.
    stream: Weak<()>,
}

struct Tenant {
    session: Session,
    _memory: OwnedSemaphorePermit,
}

/// Lives as long as a Play stream does.
#[derive(Default)]
pub struct OpenStream(Arc<()>);

impl Pools {
    pub fn new(limits: Limits) -> Self {
        let pages = (u64::from(limits.memory_max_mib) << 20) / PAGE_BYTES;
        Self {
            limits,
            free_pages: Arc::new(Semaphore::new(pages as usize)),
            by_id: Mutex::default(),
        }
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
        let tenant = self.renew(pool_id, stream)?;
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
        let (free_pages, limits) = (self.free_pages.clone(), self.limits);
        let (tenant, response) = off_thread(move || {
            let plan = Plan::new(request)?;
            let _memory = reserve(free_pages, plan.memory_bytes(), limits)?;
            let session = Session::new(plan)?;
            let pool_id = format!("{:016x}{:016x}", fresh_seed(), fresh_seed());
            let response = proto::CreateResponse::new(pool_id, session.spec());
            Ok((Arc::new(Tenant { session, _memory }.into()), response))
        })
        .await?;
        let lease = Lease { tenant, idle: Duration::ZERO, stream: Weak::new() };
        self.leases().insert(response.pool_id.clone(), lease);
        self.renew(&response.pool_id, stream)?;
        Ok(response)
    }

    async fn close(&self, pool_id: &str) -> Result<proto::CloseResponse, Error> {
        let lease = self.leases().remove(pool_id).ok_or_else(unknown_pool)?;
        off_thread(move || {
            drop(lease);
            Ok(proto::CloseResponse {})
        })
        .await
    }

    fn renew(
        &self,
        pool_id: &str,
        stream: Option<&OpenStream>,
    ) -> Result<Arc<tokio::sync::Mutex<Tenant>>, Error> {
        let mut leases = self.leases();
        let lease = leases.get_mut(pool_id).ok_or_else(unknown_pool)?;
        lease.idle = Duration::ZERO;
        if let Some(stream) = stream {
            lease.stream = Arc::downgrade(&stream.0);
        }
        Ok(lease.tenant.clone())
    }

    /// Frees pools whose lease has run out, for as long as it is polled.
    pub async fn expire_idle(&self) -> Infallible {
        let term = self.limits.lease();
        let tick = (term / 8).clamp(Duration::from_millis(100), Duration::from_secs(60));
        loop {
            tokio::time::sleep(tick).await;
            let has_run_out = |_: &String, lease: &mut Lease| {
                lease.idle = if lease.stream.strong_count() > 0 {
                    Duration::ZERO
                } else {
                    lease.idle + tick
                };
                // The first tick may have come just after the last request.
                lease.idle >= term + tick
            };
            let expired: Vec<_> = self.leases().extract_if(has_run_out).collect();
            if !expired.is_empty() {
                tokio::task::spawn_blocking(|| drop(expired));
            }
        }
    }

    fn leases(&self) -> MutexGuard<'_, HashMap<String, Lease>> {
        self.by_id.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn reserve(
    free_pages: Arc<Semaphore>,
    bytes: u64,
    limits: Limits,
) -> Result<OwnedSemaphorePermit, Error> {
    let free_mib = (free_pages.available_permits() as u64 * PAGE_BYTES) >> 20;
    let pages = u32::try_from(bytes / PAGE_BYTES + 1).ok();
    pages.and_then(|pages| free_pages.try_acquire_many_owned(pages).ok()).ok_or_else(|| {
        Error::TooLarge(format!(
            "this pool needs {} MiB, and {free_mib} of the server's {} MiB are free (--memory-max-mib); \
             lower num_envs or size, or close a pool",
            bytes.div_ceil(1 << 20),
            limits.memory_max_mib,
        ))
    })
}

fn unknown_pool() -> Error {
    Error::NotFound(
        "pool_id names no pool: it was closed, has expired, or is not from this server's Create"
            .into(),
    )
}
