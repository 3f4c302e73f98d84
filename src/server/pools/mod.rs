//! The core that every protocol translates to: pools under their limits, leases and metrics.

pub mod activity;
mod hosted;
mod memory;
mod reply_cache;

use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::spawn_blocking;

use super::limits::{Budget, Leases, RequestContext};
use super::{lock, work};
use crate::env::{Autoreset, Error, PoolSpec, Settings};
use crate::platform::process::return_free_memory;
use activity::{Directory, Kind, Label};
pub use hosted::{Command, HostedPool, Output, Update};

/// A pool that a client asks for.
#[derive(Default)]
pub struct NewPool {
    pub settings: Settings,
    /// Without it, the pool has one env.
    pub num_envs: Option<i64>,
    pub autoreset: Autoreset,
    pub output: Output,
    /// For the envs that no reset seeds. Without it, one is drawn.
    pub seed: Option<u64>,
    /// Whether the client can rebuild it, so that it may go soon after the client has.
    pub recoverable: bool,
    pub name: String,
}

/// What a protocol keeps beside each of its pools. No protocol finds the pools of another.
pub trait ProtocolState: Default + Send + 'static {
    const KIND: Kind;
    /// The message for an id that names no pool.
    const NOT_FOUND: &str;
}

type Entry<S> = tokio::sync::Mutex<(HostedPool, S)>;

/// All pools of a server, by id.
pub struct Pools {
    leases: Mutex<Leases>,
    /// Where they are listed, on a server that lets people watch.
    pub directory: Option<Arc<Directory>>,
}

impl Pools {
    pub fn new(is_watched: bool) -> Self {
        Self { leases: Mutex::default(), directory: is_watched.then(Arc::default) }
    }

    /// Makes a pool, and returns its id and its spec.
    pub async fn create<S: ProtocolState>(
        &self,
        new: NewPool,
        mut context: RequestContext,
    ) -> Result<(String, PoolSpec, RequestContext), Error> {
        let label = Label::new(self.directory.clone(), S::KIND, &new.name)?;
        let recoverable = new.recoverable;
        let (pool, spec, context) = work::run(work::LONG_NANOS, move || {
            context.reserve_for(&new.settings)?;
            let spec = PoolSpec::new(&new.settings, new.num_envs.unwrap_or(1), new.autoreset)?;
            Ok((HostedPool::new(spec.clone(), &new, label, context.budget())?, spec, context))
        })
        .await?;
        // Only now, so that a client who has gone meanwhile leaves no pool behind.
        tracing::debug!(envs = spec.num_envs, recoverable, "created a pool");
        let entry = Arc::new(Entry::new((pool, S::default())));
        Ok((lock(&self.leases).grant(entry, recoverable, &context), spec, context))
    }

    /// Renews a pool's lease, waits for its earlier requests, and does `request` with it. That
    /// happens on a blocking thread if `nanos` says that it takes long.
    pub async fn with<S: ProtocolState, T: Send + 'static>(
        &self,
        id: &str,
        context: RequestContext,
        nanos: impl FnOnce(&HostedPool, &S) -> u64,
        request: impl FnOnce(&mut HostedPool, &mut S, RequestContext) -> Result<T, Error>
        + Send
        + 'static,
    ) -> Result<T, Error> {
        let mut entry = self.find::<S>(id, &context)?.lock_owned().await;
        work::run(context.reserved_bytes() + nanos(&entry.0, &entry.1), move || {
            let (pool, state) = &mut *entry;
            request(pool, state, context)
        })
        .await
    }

    /// Frees a pool, if `check` allows it. Its memory is free by the time that this returns.
    pub async fn close<S: ProtocolState>(
        &self,
        id: &str,
        context: &RequestContext,
        check: impl FnOnce(&S) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let entry = self.find::<S>(id, context)?.lock_owned().await;
        check(&entry.1)?;
        self.discard(id);
        tracing::debug!("closed a pool");
        // Only a panic could make it fail, and the pool is gone in any case.
        spawn_blocking(|| drop(entry)).await.ok();
        Ok(())
    }

    /// Frees a pool as soon as no request is using it.
    pub fn discard(&self, id: &str) {
        lock(&self.leases).end(id);
    }

    /// Frees what clients have left behind, for as long as it is polled.
    pub async fn expire_leases(&self, budget: &Budget) -> Infallible {
        let (limits, mut previous) = (budget.limits, [0; 2]);
        let tick = (limits.lease().min(limits.lost_lease()) / 8).min(Duration::from_secs(5));
        loop {
            tokio::time::sleep(tick).await;
            let expired = lock(&self.leases).expire(tick, limits);
            if !expired.is_empty() {
                tracing::info!(pools = expired.len(), "expired");
                metrics::counter!("dummy_snake_expired_total").increment(expired.len() as u64);
                spawn_blocking(|| drop(expired));
            }
            let usage = [budget.memory.used(), budget.connections.used()];
            if usage.iter().zip(previous).any(|(now, before)| *now < before) {
                spawn_blocking(return_free_memory);
            }
            previous = usage;
        }
    }

    fn find<S: ProtocolState>(
        &self,
        id: &str,
        context: &RequestContext,
    ) -> Result<Arc<Entry<S>>, Error> {
        let found = lock(&self.leases).renew(id, context);
        found.ok_or_else(|| Error::NotFound(S::NOT_FOUND.into()))
    }
}
