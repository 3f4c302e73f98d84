//! Enforces the limits. Each refusal names its flag, and is logged and counted.

use std::sync::Arc;

use super::Limits;
use super::quota::{Quota, Share};
use crate::env::Error;
use crate::machine;

/// Only requests may take the last 32nd of the memory, so that a full server can read a large step.
const REQUESTS_PART: u64 = 32;
const REQUEST: Need = Need { thing: "request", remedy: "split it, or try again later" };

/// What memory is for, and what its client can do when there is none.
#[derive(Clone, Copy)]
pub struct Need {
    pub thing: &'static str,
    pub remedy: &'static str,
}

pub struct Budget {
    pub limits: Limits,
    memory: Arc<Quota>,
    pools: Arc<Quota>,
    runs: Arc<Quota>,
    connections: Arc<Quota>,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            memory: Quota::new("memory_bytes", limits.memory_max_bytes()),
            pools: Quota::new("pools", limits.pools_max.into()),
            runs: Quota::new("runs", limits.runs_max.into()),
            connections: Quota::new("connections", limits.connections_max.into()),
        }
    }

    pub fn memory_max_bytes(&self) -> u64 {
        self.memory.max()
    }

    pub fn no_memory(&self) -> Share {
        self.memory.empty_share()
    }

    pub fn reserve(&self, bytes: u64, need: Need) -> Result<Share, Error> {
        let mut share = self.no_memory();
        self.raise(&mut share, bytes, need)?;
        Ok(share)
    }

    /// Makes a share of the memory at least this large.
    pub fn raise(&self, share: &mut Share, bytes: u64, need: Need) -> Result<(), Error> {
        self.raise_sparing(share, bytes, need, self.memory.max() / REQUESTS_PART)
    }

    /// The same, from a part of the memory that is kept for requests if need be.
    pub fn raise_for_request(&self, share: &mut Share, bytes: u64) -> Result<(), Error> {
        self.raise_sparing(share, bytes, REQUEST, 0)
    }

    fn raise_sparing(
        &self,
        share: &mut Share,
        bytes: u64,
        need: Need,
        spared: u64,
    ) -> Result<(), Error> {
        let Some(more @ 1..) = bytes.checked_sub(share.amount()) else { return Ok(()) };
        let free = self.memory.free().saturating_sub(spared);
        let obtainable = more > free || machine::can_allocate(more);
        if obtainable && share.grow(more, spared) {
            return Ok(());
        }
        let (Need { thing, remedy }, total_mib) = (need, self.memory.max() >> 20);
        let shortage = match obtainable {
            true => format!("{} of the server's {total_mib} MiB are free", free >> 20),
            false => format!("the server's machine cannot supply all of its {total_mib} MiB"),
        };
        let problem = format!("this {thing} needs {} MiB, and {shortage}", more.div_ceil(1 << 20));
        Err(Error::TooLarge(refusal("--memory-max-mib", &problem, remedy)))
    }

    /// A place for one pool or world of this many envs.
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

    pub fn check_request_bytes(&self, bytes: u64) -> Result<(), Error> {
        let max_mib = u64::from(self.limits.request_max_mib);
        if bytes <= max_mib << 20 {
            return Ok(());
        }
        let problem = format!("this request is {bytes} bytes, and the limit is {max_mib} MiB");
        Err(Error::TooLarge(refusal("--request-max-mib", &problem, "split it")))
    }

    /// Whether clients have given much back since this was last true.
    pub fn has_shrunk(&self) -> bool {
        self.memory.has_shrunk() | self.connections.has_shrunk()
    }
}

fn take_one(
    quota: &Arc<Quota>,
    things: &str,
    flag: &'static str,
    remedy: &str,
) -> Result<Share, Error> {
    let mut share = quota.empty_share();
    if share.grow(1, 0) {
        return Ok(share);
    }
    let problem = format!("the server already has its {} {things}", quota.max());
    Err(Error::TooLarge(refusal(flag, &problem, remedy)))
}

fn refusal(flag: &'static str, problem: &str, remedy: &str) -> String {
    tracing::warn!(limit = flag, problem, "refused");
    metrics::counter!("dummy_snake_refusals_total", "limit" => flag).increment(1);
    format!("{problem} ({flag}); {remedy}")
}
