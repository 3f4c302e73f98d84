//! An amount that clients share, such as memory or connections.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use metrics::{Gauge, gauge};

pub struct Quota {
    pub max: u64,
    used: AtomicU64,
    gauge: Gauge,
}

/// A part of a quota. Dropping it gives the amount back.
pub struct Share {
    quota: Arc<Quota>,
    amount: u64,
}

impl Quota {
    pub fn new(max: u64) -> Arc<Self> {
        Arc::new(Self { max, used: 0.into(), gauge: Gauge::noop() })
    }

    /// A quota whose use and limit are the metrics `dummy_snake_NAME` and `dummy_snake_NAME_max`.
    pub fn measured(name: &str, max: u64) -> Arc<Self> {
        gauge!(format!("dummy_snake_{name}_max")).set(max as f64);
        Arc::new(Self { max, used: 0.into(), gauge: gauge!(format!("dummy_snake_{name}")) })
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    pub fn empty_share(self: &Arc<Self>) -> Share {
        Share { quota: self.clone(), amount: 0 }
    }

    pub fn take_one(self: &Arc<Self>) -> Option<Share> {
        let mut share = self.empty_share();
        share.grow(1, 0).then_some(share)
    }
}

impl Share {
    pub fn amount(&self) -> u64 {
        self.amount
    }

    /// Takes `more`, if that leaves `spared` free.
    pub fn grow(&mut self, more: u64, spared: u64) -> bool {
        let Quota { max, used, gauge } = &*self.quota;
        let grown = |used: u64| used.checked_add(more).filter(|total| *total <= max - spared);
        let granted = used.fetch_update(Relaxed, Relaxed, grown).is_ok();
        if granted {
            gauge.increment(more as f64);
            self.amount += more;
        }
        granted
    }

    /// Takes over a share of the same quota.
    pub fn absorb(&mut self, mut other: Self) {
        self.amount += std::mem::take(&mut other.amount);
    }

    pub fn split_off(&mut self, amount: u64) -> Self {
        self.amount -= amount;
        Self { quota: self.quota.clone(), amount }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        if self.amount > 0 {
            self.quota.used.fetch_sub(self.amount, Relaxed);
            self.quota.gauge.decrement(self.amount as f64);
        }
    }
}
