//! Linux and macOS.

#[cfg(target_os = "linux")]
mod cgroup;
#[cfg(feature = "cli")]
pub mod files;
pub mod memory;
pub mod priority;
#[cfg(feature = "server")]
pub mod process;
#[cfg(feature = "cli")]
pub mod signals;
#[cfg(feature = "server")]
pub mod sockets;
pub mod terminal;
