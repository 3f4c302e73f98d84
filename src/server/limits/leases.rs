//! Things that outlive connections: each has an unguessable name, and goes when nobody uses it.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::{Limits, RequestContext};
use crate::env::fresh_seed;

type Leased = Arc<dyn Any + Send + Sync>;

#[derive(Default)]
pub struct Leases(HashMap<String, Lease>);

struct Lease {
    value: Leased,
    /// Whether its client can rebuild the value, which then need not outlast `calls` for long.
    recoverable: bool,
    /// The calls and streams that have used the value.
    calls: Vec<Weak<()>>,
    /// The time since the last of them ended.
    abandoned: Duration,
    /// The time since the last request.
    idle: Duration,
}

impl Leases {
    /// Takes a value in, and returns its name.
    pub fn grant(&mut self, value: Leased, recoverable: bool, context: &RequestContext) -> String {
        let name = format!("{:016x}{:016x}", fresh_seed(), fresh_seed());
        let (calls, (abandoned, idle)) = (vec![Arc::downgrade(&context.call)], Default::default());
        self.0.insert(name.clone(), Lease { value, recoverable, calls, abandoned, idle });
        name
    }

    /// `None` unless the name is that of a `T`. The value does not expire while the caller holds it.
    pub fn renew<T: Any + Send + Sync>(
        &mut self,
        name: &str,
        context: &RequestContext,
    ) -> Option<Arc<T>> {
        let (lease, call) = (self.0.get_mut(name)?, Arc::downgrade(&context.call));
        let value = lease.value.clone().downcast().ok()?;
        (lease.abandoned, lease.idle) = Default::default();
        if !lease.calls.iter().any(|known| known.ptr_eq(&call)) {
            lease.calls.retain(is_open);
            lease.calls.push(call);
        }
        Some(value)
    }

    pub fn end(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Lets `tick` pass, and returns the values whose time is up.
    pub fn expire(&mut self, tick: Duration, limits: Limits) -> Vec<Leased> {
        let has_run_out = |_: &String, lease: &mut Lease| {
            let after = |waited, waiting| if waiting { waited + tick } else { Duration::ZERO };
            let is_abandoned = lease.recoverable && !lease.calls.iter().any(is_open);
            lease.idle = after(lease.idle, Arc::strong_count(&lease.value) == 1);
            lease.abandoned = after(lease.abandoned, is_abandoned);
            // The first tick may have come just after the last request.
            lease.idle >= limits.lease() + tick || lease.abandoned >= limits.lost_lease() + tick
        };
        let expired = self.0.extract_if(has_run_out).map(|(_, lease)| lease.value).collect();
        self.0.shrink_to(2 * self.0.len());
        expired
    }
}

fn is_open(call: &Weak<()>) -> bool {
    call.strong_count() > 0
}
