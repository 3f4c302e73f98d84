//! Things that outlive connections: each has an unguessable name, and goes when nobody uses it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::{Limits, RequestContext};
use crate::env::fresh_seed;
use crate::server::lock;

pub struct Leases<T> {
    by_name: Mutex<HashMap<String, Lease<T>>>,
    limits: Limits,
}

struct Lease<T> {
    value: Arc<T>,
    /// The time since the last request.
    idle: Duration,
    /// Whether its client can rebuild the value, which then need not outlast `calls` for long.
    recoverable: bool,
    /// The calls and streams that have used the value.
    calls: Vec<Weak<()>>,
    /// The time since the last of them ended.
    abandoned: Duration,
}

impl<T> Leases<T> {
    pub fn new(limits: Limits) -> Self {
        Self { by_name: Mutex::default(), limits }
    }

    /// Takes a value in, and returns its name.
    pub fn grant(&self, value: T, recoverable: bool, context: &RequestContext) -> String {
        let name = format!("{:016x}{:016x}", fresh_seed(), fresh_seed());
        let (value, calls, (idle, abandoned)) =
            (value.into(), vec![context.call()], <_>::default());
        let lease = Lease { value, idle, recoverable, calls, abandoned };
        lock(&self.by_name).insert(name.clone(), lease);
        name
    }

    /// The value does not expire while the caller holds it.
    pub fn renew(&self, name: &str, context: &RequestContext) -> Option<Arc<T>> {
        let (mut leases, call) = (lock(&self.by_name), context.call());
        let lease = leases.get_mut(name)?;
        (lease.idle, lease.abandoned) = Default::default();
        if !lease.calls.iter().any(|known| known.ptr_eq(&call)) {
            lease.calls.retain(is_open);
            lease.calls.push(call);
        }
        Some(lease.value.clone())
    }

    pub fn end(&self, name: &str) {
        lock(&self.by_name).remove(name);
    }

    /// Lets `tick` pass, and returns the values whose time is up.
    pub fn expire(&self, tick: Duration) -> Vec<Arc<T>> {
        let has_run_out = |_: &String, lease: &mut Lease<T>| {
            let after = |waited, waiting| if waiting { waited + tick } else { Duration::ZERO };
            let is_abandoned = lease.recoverable && !lease.calls.iter().any(is_open);
            lease.idle = after(lease.idle, Arc::strong_count(&lease.value) == 1);
            lease.abandoned = after(lease.abandoned, is_abandoned);
            // The first tick may have come just after the last request.
            lease.idle >= self.limits.lease() + tick
                || lease.abandoned >= self.limits.lost_lease() + tick
        };
        let mut leases = lock(&self.by_name);
        let expired = leases.extract_if(has_run_out).map(|(_, lease)| lease.value).collect();
        let room = 2 * leases.len();
        leases.shrink_to(room);
        expired
    }
}

fn is_open(call: &Weak<()>) -> bool {
    call.strong_count() > 0
}
