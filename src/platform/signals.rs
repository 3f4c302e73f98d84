use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use signal_hook::consts::{SIGINT, SIGTERM};

/// Notes Ctrl-C and SIGTERM, so that a command can leave its files in order before it ends.
#[derive(Clone)]
pub struct Interrupts(Arc<AtomicBool>);

impl Interrupts {
    /// From now on, only a second signal ends the process.
    pub fn catch() -> io::Result<Self> {
        let caught = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, caught.clone())?;
            signal_hook::flag::register(signal, caught.clone())?;
        }
        Ok(Self(caught))
    }

    pub fn caught(&self) -> bool {
        self.0.load(Relaxed)
    }
}
