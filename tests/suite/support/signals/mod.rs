//! Signals for a child process, and what Windows has in their place.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{allow_ctrl_c, send};

#[derive(Clone, Copy, Debug)]
pub enum Signal {
    CtrlC,
    /// SIGTERM, or Ctrl-Break.
    Terminate,
    /// Every thread has stopped by the time that it is sent.
    Freeze,
    Thaw,
}
