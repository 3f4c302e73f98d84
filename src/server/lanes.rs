//! One single-threaded runtime a core, each with its share of the connections.
//!
//! A request is then read, answered and written on one thread. A work-stealing runtime wakes a
//! second thread on the way, which doubles the round trip.

use std::io;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// For each lane's slow requests. More wait their turn.
const WORK_THREADS_MAX: usize = 64;

/// Running threads. Dropping this ends them at once.
pub struct Lanes {
    lanes: Vec<(Handle, oneshot::Sender<()>)>,
    next: usize,
}

impl Lanes {
    pub fn start(count: usize) -> io::Result<Self> {
        let start_lane = |_| {
            let runtime = Builder::new_current_thread()
                .enable_all()
                .max_blocking_threads(WORK_THREADS_MAX)
                .thread_name("snake-work")
                .build()?;
            let (handle, (running, stopped)) = (runtime.handle().clone(), oneshot::channel());
            std::thread::Builder::new().name("snake-serve".into()).spawn(move || {
                runtime.block_on(stopped).ok();
                // Work that is still running has no caller left.
                runtime.shutdown_background();
            })?;
            Ok((handle, running))
        };
        Ok(Self { lanes: (0..count).map(start_lane).collect::<io::Result<_>>()?, next: 0 })
    }

    pub fn spawn(&mut self, connection: impl Future<Output = ()> + Send + 'static) {
        self.next = (self.next + 1) % self.lanes.len();
        self.lanes[self.next].0.spawn(connection);
    }
}
