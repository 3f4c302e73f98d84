//! What this process may take from its machine, and all that differs from one system to another.

#[cfg(target_os = "linux")]
mod cgroup;
#[cfg(feature = "cli")]
pub mod files;
mod memory;
#[cfg(feature = "server")]
pub(crate) mod process;
#[cfg(feature = "cli")]
pub(crate) mod signals;
#[cfg(feature = "server")]
pub(crate) mod sockets;

use std::num::NonZero;
use std::sync::OnceLock;

pub use memory::{can_allocate, memory_bytes};

/// How many threads can run at once.
pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get))
}

/// Whether a read of standard input may have to wait.
pub(crate) fn stdin_is_idle() -> bool {
    rustix::io::ioctl_fionread(std::io::stdin()) == Ok(0)
}
