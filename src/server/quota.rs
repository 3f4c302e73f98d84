//! An amount that clients share, such as memory or connections, with a gauge of its use.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use metrics::{Gauge, gauge};

pub struct Quota {
    max: u64,
    used: AtomicU64,
    peak: AtomicU64,
    gauge: Gauge,
}

/// Dropping it gives the amount back.
pub struct Share {
    quota: Arc<Quota>,
    amount: u64,
}

impl Quota {
    pub fn new(metric: &str, max: u64) -> Arc<Self> {
        gauge!(format!("dummy_snake_{metric}_max")).set(max as f64);
        let gauge = gauge!(format!("dummy_snake_{metric}"));
        Arc::new(Self { max, used: 0.into(), peak: 0.into(), gauge })
    }

    pub fn max(&self) -> u64 {
        self.max
    }

    pub fn free(&self) -> u64 {
        self.max - self.used.load(Relaxed)
    }

    pub fn empty_share(self: &Arc<Self>) -> Share {
        Share { quota: self.clone(), amount: 0 }
    }

    /// Whether use has fallen by a quarter from its peak since this was last true.
    pub fn has_shrunk(&self) -> bool {
        let used = self.used.load(Relaxed);
        let shrunk = |peak: u64| (4 * used < 3 * peak).then_some(used);
        self.peak.fetch_update(Relaxed, Relaxed, shrunk).is_ok()
    }
}

impl Share {
    pub fn amount(&self) -> u64 {
        self.amount
    }

    /// Takes `more`, if that leaves `spared` free.
    pub fn grow(&mut self, more: u64, spared: u64) -> bool {
        let Quota { max, used, peak, gauge } = &*self.quota;
        let grown = |used: u64| used.checked_add(more).filter(|total| *total <= max - spared);
        let Ok(before) = used.fetch_update(Relaxed, Relaxed, grown) else { return false };
        peak.fetch_max(before + more, Relaxed);
        gauge.increment(more as f64);
        self.amount += more;
        true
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
