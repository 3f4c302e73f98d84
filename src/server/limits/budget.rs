//! Enforces the limits. Each refusal names its flag, and is logged and counted.
//!
//! What could never fit is [`Error::TooLarge`], and what does not fit now is [`Error::Busy`].

use std::sync::Arc;

use super::{Limits, Quota, Share};
use crate::env::Error;
use crate::platform;

/// Only requests may take the last 32nd of the memory, so that a full server can read a large step.
pub(super) const REQUESTS_PART: u64 = 32;
/// Health checks need no token, so those who only watch may keep a quarter of the connections.
const WATCHERS_PART: u32 = 4;
/// The episodes that are kept for the live page may take a 16th of the memory.
const SAMPLES_PART: u64 = 16;

/// What memory is for, and what its client can do when there is none.
#[derive(Clone, Copy, PartialEq)]
pub struct Need {
    pub thing: &'static str,
    pub remedy: &'static str,
}

impl Need {
    pub const REQUEST: Self = Self { thing: "request", remedy: "split it, or try again later" };
}

pub struct Budget {
    pub limits: Limits,
    pub memory: Arc<Quota>,
    pools: Arc<Quota>,
    runs: Arc<Quota>,
    pub connections: Arc<Quota>,
    /// The connections that do nothing but watch the server's health.
    pub health_watchers: Arc<Quota>,
    pub(super) samples: Arc<Quota>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            memory: Quota::measured("memory_bytes", limits.memory_max_bytes()),
            pools: Quota::measured("pools", limits.pools_max.into()),
            runs: Quota::measured("runs", limits.runs_max.into()),
            connections: Quota::measured("connections", limits.connections_max.into()),
            health_watchers: Quota::new(limits.connections_max.div_ceil(WATCHERS_PART).into()),
            samples: Quota::new(limits.memory_max_bytes() / SAMPLES_PART),
        }
    }

    pub fn reserve(&self, bytes: u64, need: Need) -> Result<Share, Error> {
        let mut share = self.memory.empty_share();
        self.grow(&mut share, bytes, need).map(|()| share)
    }

    /// Adds to a share of the memory.
    pub fn grow(&self, share: &mut Share, more: u64, need: Need) -> Result<(), Error> {
        let total = self.memory.max;
        let spared = if need == Need::REQUEST { 0 } else { total / REQUESTS_PART };
        let free = (total - self.memory.used()).saturating_sub(spared);
        let obtainable = more > free || platform::can_allocate(more);
        if obtainable && share.grow(more, spared) {
            return Ok(());
        }
        let shortage = match obtainable {
            true => format!("{} of the server's {} MiB are free", free >> 20, total >> 20),
            false => format!("the server's machine cannot supply all of its {} MiB", total >> 20),
        };
        let problem =
            format!("this {} needs {} MiB, and {shortage}", need.thing, more.div_ceil(1 << 20));
        let message = refusal("--memory-max-mib", &problem, need.remedy);
        let could_fit = share.amount().saturating_add(more) <= total - spared;
        Err(if could_fit { Error::Busy(message) } else { Error::TooLarge(message) })
    }

    /// A place for one pool of this many envs.
    pub fn admit_pool(&self, num_envs: usize) -> Result<Share, Error> {
        let max = self.limits.pool_envs_max;
        if num_envs > max as usize {
            let problem = format!("num_envs is {num_envs}, and a pool may have at most {max}");
            return Err(Error::Invalid(refusal("--pool-envs-max", &problem, "use several pools")));
        }
        take_one(&self.pools, "pools", "--pools-max", "close one, or use fewer and larger ones")
    }

    pub fn admit_run(&self) -> Result<Share, Error> {
        take_one(&self.runs, "runs going", "--runs-max", "try again later")
    }

    pub fn admit_connection(&self) -> Result<Share, Error> {
        take_one(&self.connections, "connections", "--connections-max", "try again later")
    }

    /// Checks the size of a request, or of one that is to come, which the message calls `what`.
    pub fn check_request_bytes(&self, bytes: u64, what: &str, remedy: &str) -> Result<(), Error> {
        let max_mib = self.limits.request_max_mib;
        if bytes <= u64::from(max_mib) << 20 {
            return Ok(());
        }
        let problem = format!("{what} takes {bytes} bytes, and a request may have {max_mib} MiB");
        Err(Error::TooLarge(refusal("--request-max-mib", &problem, remedy)))
    }
}

fn take_one(quota: &Arc<Quota>, things: &str, flag: &str, remedy: &str) -> Result<Share, Error> {
    quota.take_one().ok_or_else(|| {
        let problem = format!("the server already has its {} {things}", quota.max);
        let message = refusal(flag, &problem, remedy);
        if quota.max > 0 { Error::Busy(message) } else { Error::TooLarge(message) }
    })
}

pub fn refusal(flag: &str, problem: &str, remedy: &str) -> String {
    tracing::warn!(limit = flag, problem, "refused");
    metrics::counter!("dummy_snake_refusals_total", "limit" => flag.to_owned()).increment(1);
    format!("{problem} ({flag}); {remedy}")
}
