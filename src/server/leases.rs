//! Things that outlive connections: each has an unguessable name, and goes when nobody uses it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::call::Call;
use super::{Limits, lock};
use crate::env::{Error, fresh_seed};

pub type Shared<T> = Arc<tokio::sync::Mutex<T>>;

pub struct Leases<T> {
    by_name: Mutex<HashMap<String, Lease<T>>>,
    limits: Limits,
    unknown_name_message: &'static str,
}

struct Lease<T> {
    tenant: Shared<T>,
    idle: Duration,
    /// Whether its client can rebuild the tenant, which then need not outlast `user` for long.
    recoverable: bool,
    /// A call or stream that has used the tenant.
    user: Weak<Call>,
    unused: Duration,
}

impl<T> Leases<T> {
    pub fn new(limits: Limits, unknown_name_message: &'static str) -> Self {
        Self { by_name: Mutex::default(), limits, unknown_name_message }
    }

    /// Takes a tenant in, and returns its name.
    pub fn grant(&self, tenant: T, recoverable: bool, call: &Arc<Call>) -> String {
        let name = format!("{:016x}{:016x}", fresh_seed(), fresh_seed());
        let (tenant, user) = (Arc::new(tenant.into()), Arc::downgrade(call));
        let (idle, unused) = Default::default();
        lock(&self.by_name).insert(name.clone(), Lease { tenant, idle, recoverable, user, unused });
        name
    }

    /// The tenant does not expire while the caller holds it.
    pub fn renew(&self, name: &str, call: &Arc<Call>) -> Result<Shared<T>, Error> {
        let mut leases = lock(&self.by_name);
        let lease = leases.get_mut(name).ok_or_else(|| self.unknown_name())?;
        (lease.idle, lease.unused) = Default::default();
        if lease.user.strong_count() == 0 {
            lease.user = Arc::downgrade(call);
        }
        Ok(lease.tenant.clone())
    }

    /// Returns the tenant, since dropping a large one is slow.
    pub fn end(&self, name: &str) -> Result<Shared<T>, Error> {
        let lease = lock(&self.by_name).remove(name);
        lease.map(|lease| lease.tenant).ok_or_else(|| self.unknown_name())
    }

    /// Lets `tick` pass, and returns the tenants whose time is up.
    pub fn expire(&self, tick: Duration) -> Vec<Shared<T>> {
        let has_run_out = |_: &String, lease: &mut Lease<T>| {
            let after = |waited, waiting| if waiting { waited + tick } else { Duration::ZERO };
            lease.idle = after(lease.idle, Arc::strong_count(&lease.tenant) == 1);
            lease.unused = after(lease.unused, lease.recoverable && lease.user.strong_count() == 0);
            // The first tick may have come just after the last request.
            lease.idle >= self.limits.lease() + tick
                || lease.unused >= self.limits.lost_lease() + tick
        };
        let mut leases = lock(&self.by_name);
        let expired = leases.extract_if(has_run_out).map(|(_, lease)| lease.tenant).collect();
        let room = 2 * leases.len();
        leases.shrink_to(room);
        expired
    }

    fn unknown_name(&self) -> Error {
        Error::NotFound(self.unknown_name_message.into())
    }
}
