//! Things that outlive connections: each has an unguessable name, and goes when nobody uses it.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use crate::env::{Error, fresh_seed};

pub type Shared<T> = Arc<tokio::sync::Mutex<T>>;

pub struct Leases<T> {
    by_name: Mutex<HashMap<String, Lease<T>>>,
    unknown_name_message: &'static str,
}

struct Lease<T> {
    tenant: Shared<T>,
    idle: Duration,
    /// The last stream that used the tenant. While that is open, the tenant stays.
    stream: Weak<()>,
}

/// Lives as long as a stream does.
#[derive(Default)]
pub struct OpenStream(Arc<()>);

impl<T: Send + 'static> Leases<T> {
    pub fn new(unknown_name_message: &'static str) -> Self {
        Self { by_name: Mutex::default(), unknown_name_message }
    }

    /// Takes a tenant in, and returns its name.
    pub fn grant(&self, tenant: T, stream: Option<&OpenStream>) -> String {
        let name = format!("{:016x}{:016x}", fresh_seed(), fresh_seed());
        let stream = stream.map_or_else(Weak::new, |stream| Arc::downgrade(&stream.0));
        let lease = Lease { tenant: Arc::new(tenant.into()), idle: Duration::ZERO, stream };
        self.by_name().insert(name.clone(), lease);
        name
    }

    pub fn renew(&self, name: &str, stream: Option<&OpenStream>) -> Result<Shared<T>, Error> {
        let mut leases = self.by_name();
        let lease = leases.get_mut(name).ok_or_else(|| self.unknown_name())?;
        lease.idle = Duration::ZERO;
        if let Some(stream) = stream {
            lease.stream = Arc::downgrade(&stream.0);
        }
        Ok(lease.tenant.clone())
    }

    /// Returns the tenant, since dropping a large one is slow.
    pub fn end(&self, name: &str) -> Result<Shared<T>, Error> {
        self.by_name().remove(name).map(|lease| lease.tenant).ok_or_else(|| self.unknown_name())
    }

    /// Frees tenants that have been idle for `term`, for as long as it is polled.
    pub async fn expire_idle(&self, term: Duration) -> Infallible {
        let tick = (term / 8).clamp(Duration::from_millis(100), Duration::from_secs(60));
        loop {
            tokio::time::sleep(tick).await;
            let has_run_out = |_: &String, lease: &mut Lease<T>| {
                lease.idle = if lease.stream.strong_count() > 0 {
                    Duration::ZERO
                } else {
                    lease.idle + tick
                };
                // The first tick may have come just after the last request.
                lease.idle >= term + tick
            };
            let expired: Vec<_> = self.by_name().extract_if(has_run_out).collect();
            if !expired.is_empty() {
                tokio::task::spawn_blocking(|| drop(expired));
            }
        }
    }

    fn by_name(&self) -> MutexGuard<'_, HashMap<String, Lease<T>>> {
        self.by_name.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn unknown_name(&self) -> Error {
        Error::NotFound(self.unknown_name_message.into())
    }
}
