//! What this process may take from its machine, and all that differs from one system to another.
//!
//! The folders `unix` and `windows` have the same modules and functions. One of them is `system`.

#[cfg(feature = "cli")]
pub mod files;
mod memory;
pub(crate) mod priority;
pub(crate) mod processor;
#[cfg(feature = "cli")]
pub(crate) mod signals;
#[cfg(feature = "server")]
pub(crate) mod sockets;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

use std::num::NonZero;
use std::sync::OnceLock;

pub use memory::{can_allocate, memory_bytes};
#[cfg(feature = "server")]
pub use system::process;
pub(crate) use system::terminal;

/// How many threads can run at once.
pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZero::get))
}

/// Why this system cannot use `unix:PATH`. Windows has sockets of that name, but no mode with which
/// to keep other users out of one.
#[cfg(any(feature = "client", all(feature = "server", windows)))]
pub(crate) const UNIX_SOCKET_REFUSAL: Option<&str> = match cfg!(windows) {
    true => Some("unix:PATH does not work on Windows; give HOST:PORT, such as 127.0.0.1:50051"),
    false => None,
};
