//! One single-threaded runtime a core, each with its share of the connections.
//!
//! A request is then read, answered and written on one thread. A work-stealing runtime wakes a
//! second thread on the way, which doubles the round trip.

use std::io;
use std::sync::Arc;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::server::ServeError;
use crate::server::limits::Quota;

/// For the slow requests of each thread's connections. More wait their turn.
const BLOCKING_THREADS_MAX: usize = 64;

/// Running threads. Dropping this ends them at once.
pub struct Threads(Vec<Thread>);

struct Thread {
    runtime: Handle,
    /// Counts the connections that have made calls lately, health checks aside.
    active: Arc<Quota>,
    open: Arc<Quota>,
    _running: oneshot::Sender<()>,
}

impl Threads {
    pub fn start(count: usize) -> io::Result<Self> {
        let start = |_| {
            let runtime = Builder::new_current_thread()
                .enable_all()
                .max_blocking_threads(BLOCKING_THREADS_MAX)
                .thread_name("snake-work")
                .build()?;
            let (handle, (_running, stopped)) = (runtime.handle().clone(), oneshot::channel());
            std::thread::Builder::new().name("snake-serve".into()).spawn(move || {
                runtime.block_on(stopped).ok();
                // Work that is still running has no caller left.
                runtime.shutdown_background();
            })?;
            let [active, open] = [u64::MAX; 2].map(Quota::new);
            Ok(Thread { runtime: handle, active, open, _running })
        };
        (0..count).map(start).collect::<io::Result<_>>().map(Self)
    }

    /// Puts a connection on the thread with the fewest active ones. It gets that thread's count.
    pub fn spawn<F>(&self, connection: impl FnOnce(Arc<Quota>) -> F)
    where
        F: Future<Output = Result<(), ServeError>> + Send + 'static,
    {
        let emptiest =
            self.0.iter().min_by_key(|thread| (thread.active.used(), thread.open.used()));
        let thread = emptiest.expect("there is at least one thread");
        let (open, connection) = (thread.open.take_one(), connection(thread.active.clone()));
        thread.runtime.spawn(async {
            connection.await.unwrap_or_else(|cause| tracing::debug!(%cause, "a connection failed"));
            drop(open);
        });
    }
}
