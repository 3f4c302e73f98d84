use std::num::NonZero;
use std::time::Duration;

use crate::parallel::cores;

/// What clients may take from a server.
#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// The memory of all pools and dm_env_rpc worlds together, their replies included
    #[arg(long, value_name = "MIB", default_value_t = Self::default().memory_max_mib)]
    pub memory_max_mib: u32,
    /// The size of one request
    #[arg(long, value_name = "MIB", default_value_t = Self::default().request_max_mib)]
    pub request_max_mib: u32,
    /// The runs that may be going at once
    #[arg(long, value_name = "N", default_value_t = Self::default().runs_max)]
    pub runs_max: u16,
    /// How long a pool or world lasts without a request or an open stream that has used it, and
    /// how long a run waits for a client that does not read
    #[arg(long, value_name = "SECS", default_value_t = Self::default().lease_secs)]
    pub lease_secs: u32,
    /// The threads that connections are spread over [default: one a core]
    #[arg(long, value_name = "N")]
    pub connection_threads: Option<NonZero<u8>>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory_max_mib: 4096,
            request_max_mib: 256,
            runs_max: 16,
            lease_secs: 2 * 60 * 60,
            connection_threads: None,
        }
    }
}

impl Limits {
    pub(super) fn request_max_bytes(self) -> usize {
        (self.request_max_mib as usize).saturating_mul(1 << 20)
    }

    pub(super) fn lanes(self) -> usize {
        self.connection_threads.map_or(cores(), |threads| threads.get().into())
    }

    pub(super) fn lease(self) -> Duration {
        Duration::from_secs(self.lease_secs.into())
    }
}
