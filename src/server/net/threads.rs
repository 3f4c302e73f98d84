//! One single-threaded runtime a core, each with its share of the connections.
//!
//! A request is then read, answered and written on one thread. A work-stealing runtime wakes a
//! second thread on the way, which doubles the round trip.

use std::io;
use std::sync::{Arc, Weak};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::server::{Peer, ServeError};

/// For the slow requests of each thread's connections. More wait their turn.
const BLOCKING_THREADS_MAX: usize = 64;

/// Running threads. Dropping this ends them at once.
pub struct Threads(Vec<Thread>);

struct Thread {
    runtime: Handle,
    peers: Vec<Weak<Peer>>,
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
            Ok(Thread { runtime: handle, peers: Vec::new(), _running })
        };
        (0..count).map(start).collect::<io::Result<_>>().map(Self)
    }

    /// Puts a connection on the thread that has the fewest active ones, and then the fewest at all.
    pub fn spawn(
        &mut self,
        peer: &Arc<Peer>,
        connection: impl Future<Output = Result<(), ServeError>> + Send + 'static,
    ) {
        let is_active = |peer: &Arc<Peer>| peer.idle_time() < peer.budget.limits.lost_lease();
        self.0.iter_mut().for_each(|thread| thread.peers.retain(|peer| peer.strong_count() > 0));
        let emptiest = self.0.iter_mut().min_by_key(|Thread { peers, .. }| {
            (peers.iter().filter_map(Weak::upgrade).filter(is_active).count(), peers.len())
        });
        let thread = emptiest.expect("there is at least one thread");
        thread.peers.push(Arc::downgrade(peer));
        thread.runtime.spawn(async {
            connection.await.unwrap_or_else(|cause| tracing::debug!(%cause, "a connection failed"));
        });
    }
}
