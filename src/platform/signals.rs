//! Requests to stop: Ctrl-C, and SIGTERM or, on Windows, Ctrl-Break and the closing of the console.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::system;
pub use super::system::signals::stop_request;

/// Notes a request to stop, so that a command can leave its files in order before it ends.
#[derive(Clone)]
pub struct Interrupts(Arc<AtomicBool>);

impl Interrupts {
    /// From now on, only a second request ends the process.
    pub fn catch() -> io::Result<Self> {
        system::signals::flag_first_request().map(Self)
    }

    pub fn caught(&self) -> bool {
        self.0.load(Relaxed)
    }
}
