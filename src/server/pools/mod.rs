//! The core that every protocol translates to: pools under their limits, leases and metrics.

pub mod activity;
mod hosted;
mod memory;
mod reply_cache;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::Mutex;

use super::limits::{Leases, Limits, RequestContext};
use super::work;
use crate::env::{Autoreset, Error, PoolSpec, Settings};
use activity::{Directory, Kind, Label};
pub use hosted::{Command, HostedPool, Output, Update};

const NAME_MAX_CHARACTERS: usize = 100;

/// A pool that a client asks for.
pub struct NewPool {
    pub settings: Settings,
    pub num_envs: i64,
    pub autoreset: Autoreset,
    pub output: Output,
    /// For the envs that no reset seeds. Without it, one is drawn.
    pub seed: Option<u64>,
    /// Whether the client can rebuild it, so that it may go soon after the client has.
    pub recoverable: bool,
}

/// The pools of one protocol, by id. `S` is what the protocol keeps beside each.
pub struct Pools<S = ()> {
    leases: Leases<Mutex<(HostedPool, S)>>,
    unknown_id_message: &'static str,
    /// Set on a server that lets people watch.
    shown: OnceLock<(Arc<Directory>, Kind)>,
}

impl<S: Send + 'static> Pools<S> {
    pub fn new(limits: Limits, unknown_id_message: &'static str) -> Arc<Self> {
        Arc::new(Self { leases: Leases::new(limits), unknown_id_message, shown: OnceLock::new() })
    }

    /// Lists the pools that are made from now on for watchers.
    pub fn show_in(&self, directory: &Arc<Directory>, kind: Kind) {
        self.shown.get_or_init(|| (directory.clone(), kind));
    }

    /// Makes a pool, and returns what `reply` makes of its id and its spec.
    pub async fn create<T: Send + 'static>(
        &self,
        new: NewPool,
        state: S,
        context: RequestContext,
        reply: impl FnOnce(String, &PoolSpec, RequestContext) -> T + Send + 'static,
    ) -> Result<T, Error> {
        self.create_named(String::new(), new, state, context, reply).await
    }

    /// The same for a pool that watchers know by a name.
    pub async fn create_named<T: Send + 'static>(
        &self,
        name: String,
        new: NewPool,
        state: S,
        mut context: RequestContext,
        reply: impl FnOnce(String, &PoolSpec, RequestContext) -> T + Send + 'static,
    ) -> Result<T, Error> {
        check_name(&name)?;
        let label =
            self.shown.get().cloned().map(|(directory, kind)| Label { directory, kind, name });
        let recoverable = new.recoverable;
        let (pool, spec, context) = work::run_blocking(move || {
            context.reserve_for(&new.settings)?;
            let spec = PoolSpec::new(&new.settings, new.num_envs, new.autoreset)?;
            let pool = HostedPool::new(spec.clone(), &new, label, context.budget())?;
            Ok::<_, Error>((pool, spec, context))
        })
        .await?;
        // Only now, so that a client who has gone meanwhile leaves no pool behind.
        tracing::debug!(envs = spec.num_envs, recoverable, "created a pool");
        let id = self.leases.grant((pool, state).into(), recoverable, &context);
        work::run(context.reserved_bytes(), move || Ok(reply(id, &spec, context))).await
    }

    /// Renews a pool's lease, waits for its earlier requests, and does `request` with it. That
    /// happens on a blocking thread if `nanos` says that it takes long.
    pub async fn with<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        id: &str,
        context: RequestContext,
        nanos: impl FnOnce(&HostedPool, &S) -> u64,
        request: impl FnOnce(&mut HostedPool, &mut S, RequestContext) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let mut entry = self.find(id, &context)?.lock_owned().await;
        work::run(context.reserved_bytes() + nanos(&entry.0, &entry.1), move || {
            let (pool, state) = &mut *entry;
            request(pool, state, context)
        })
        .await
    }

    /// Frees a pool, if `check` allows it. Its memory is free by the time that this returns.
    pub async fn close<E: From<Error>>(
        &self,
        id: &str,
        context: &RequestContext,
        check: impl FnOnce(&S) -> Result<(), E>,
    ) -> Result<(), E> {
        let entry = self.find(id, context)?.lock_owned().await;
        check(&entry.1)?;
        self.leases.end(id);
        tracing::debug!("closed a pool");
        let free = move || {
            drop(entry);
            Ok::<_, Error>(())
        };
        Ok(work::run_blocking(free).await?)
    }

    /// Frees a small pool as soon as no request is using it.
    pub fn discard(&self, id: &str) {
        self.leases.end(id);
    }

    /// Lets `tick` pass, frees the pools whose leases are up, and counts them.
    pub fn expire(&self, tick: Duration) -> usize {
        let expired = self.leases.expire(tick);
        let count = expired.len();
        if count > 0 {
            metrics::counter!("dummy_snake_expired_total").increment(count as u64);
            tokio::task::spawn_blocking(|| drop(expired));
        }
        count
    }

    fn find(
        &self,
        id: &str,
        context: &RequestContext,
    ) -> Result<Arc<Mutex<(HostedPool, S)>>, Error> {
        let found = self.leases.renew(id, context);
        found.ok_or_else(|| Error::NotFound(self.unknown_id_message.into()))
    }
}

fn check_name(name: &str) -> Result<(), Error> {
    if name.chars().nth(NAME_MAX_CHARACTERS).is_some() || name.contains(char::is_control) {
        return Err(Error::Invalid(format!(
            "name must be one line of at most {NAME_MAX_CHARACTERS} characters, without control characters"
        )));
    }
    Ok(())
}
