//! What clients may take from a server, and the accounting that holds them to it.

mod budget;
mod context;
mod leases;
mod peer;
mod quota;
mod sample_room;

use std::num::NonZero;
use std::time::Duration;

use clap::{Args, Command, FromArgMatches};

use crate::platform;
pub(super) use budget::{Budget, Need, refusal};
pub(super) use context::{Held, ReplyRoom, RequestContext};
pub(super) use leases::Leases;
pub use peer::Peer;
pub(super) use quota::{Quota, Share};
pub(super) use sample_room::SampleRoom;

const MEMORY_MAX_MIB: u64 = 4096;

/// What clients may take from a server.
#[derive(Clone, Copy, Debug, Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The memory of all pools, worlds, runs, scoring, requests and replies together
    /// [default: 4096, or half of what this process may use if that is less]
    #[arg(long, env = "DUMMY_SNAKE_MEMORY_MAX_MIB", value_name = "MIB")]
    pub memory_max_mib: Option<u32>,
    /// The pools and dm_env_rpc worlds that may exist at once
    #[arg(long, env = "DUMMY_SNAKE_POOLS_MAX", value_name = "N", default_value_t = 65536)]
    pub pools_max: u32,
    /// The envs of one pool
    #[arg(long, env = "DUMMY_SNAKE_POOL_ENVS_MAX", value_name = "N", default_value_t = 1 << 20)]
    pub pool_envs_max: u32,
    /// The size of one request
    #[arg(long, env = "DUMMY_SNAKE_REQUEST_MAX_MIB", value_name = "MIB")]
    #[arg(default_value_t = 256, value_parser = positive())]
    pub request_max_mib: u32,
    /// The runs, and the requests that solve boards, that may be going at once
    #[arg(long, env = "DUMMY_SNAKE_RUNS_MAX", value_name = "N", default_value_t = 16)]
    pub runs_max: u32,
    /// The longest time limit for solving one board
    #[arg(long, env = "DUMMY_SNAKE_SOLVE_MAX_SECS", value_name = "SECS", default_value_t = 60)]
    pub solve_max_secs: u32,
    /// The connections that may be open at once
    #[arg(long, env = "DUMMY_SNAKE_CONNECTIONS_MAX", value_name = "N")]
    #[arg(default_value_t = 4096, value_parser = positive())]
    pub connections_max: u32,
    /// How long a pool or world lasts without a request, and a run waits for its client to read
    #[arg(long, env = "DUMMY_SNAKE_LEASE_SECS", value_name = "SECS")]
    #[arg(default_value_t = 7200, value_parser = positive())]
    pub lease_secs: u32,
    /// How long a pool outlasts its Play stream, if its client can rebuild it
    #[arg(long, env = "DUMMY_SNAKE_LOST_LEASE_SECS", value_name = "SECS")]
    #[arg(default_value_t = 45, value_parser = positive())]
    pub lost_lease_secs: u32,
    /// How long calls in progress get to finish after SIGTERM or Ctrl-C
    #[arg(long, env = "DUMMY_SNAKE_DRAIN_SECS", value_name = "SECS", default_value_t = 5)]
    pub drain_secs: u32,
    /// The threads that connections are spread over [default: one a core]
    #[arg(long, env = "DUMMY_SNAKE_CONNECTION_THREADS", value_name = "N")]
    pub connection_threads: Option<NonZero<u8>>,
}

fn positive() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..)
}

impl Default for Limits {
    /// The defaults of the flags, whatever the environment holds.
    fn default() -> Self {
        let flags = Self::augment_args(Command::new("")).mut_args(|flag| flag.env(None));
        Self::from_arg_matches(&flags.get_matches_from([""])).expect("no flag is required")
    }
}

impl Limits {
    pub(super) fn memory_max_bytes(self) -> u64 {
        let fitting_mib = || MEMORY_MAX_MIB.min(platform::memory_bytes() / 2 / (1 << 20));
        self.memory_max_mib.map_or_else(fitting_mib, u64::from) << 20
    }

    pub(super) fn threads(self) -> usize {
        self.connection_threads.map_or(platform::cores(), |threads| threads.get().into())
    }

    pub(super) fn lease(self) -> Duration {
        Duration::from_secs(self.lease_secs.into())
    }

    pub(super) fn lost_lease(self) -> Duration {
        Duration::from_secs(self.lost_lease_secs.into())
    }
}
