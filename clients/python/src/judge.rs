use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dummy_snake::client::{Connection, Target};
use dummy_snake::env::{Error, Workers};
use dummy_snake::scoring::{Judge, LocalJudge};

use crate::interrupts::interrupted;

/// A server or this process, for work on many threads that Ctrl-C stops.
pub struct Judging {
    pub judge: Box<dyn Judge>,
    pub threads: usize,
    /// Only the main thread hears of Ctrl-C, and it must stop the others too.
    stopped: Arc<AtomicBool>,
}

impl Judging {
    pub fn new(target: Option<Target>, threads: Option<i64>) -> Result<Self, Error> {
        let (threads, stopped) =
            (Workers::new(threads)?.threads(), Arc::new(AtomicBool::new(false)));
        let (heard, caller) = (stopped.clone(), std::thread::current().id());
        let interrupted =
            move || heard.load(Relaxed) || std::thread::current().id() == caller && interrupted();
        Ok(match target {
            None => Self { judge: Box::new(LocalJudge { threads, interrupted }), threads, stopped },
            Some(target) => {
                let judge = Box::new(Connection::open_interruptible(&target, interrupted)?);
                Self { judge, threads: Connection::threads_for(threads), stopped }
            }
        })
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }

    /// For the thread that waits for the others.
    pub fn check_interrupt(&self) -> Result<(), Error> {
        self.stopped.fetch_or(interrupted(), Relaxed);
        if self.is_stopped() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
