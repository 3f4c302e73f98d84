//! The real server, on a port or a socket of its own.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use dummy_snake::server::{self, Access, Limits, Listener};
use dummy_snake::wire::Address;
use tempfile::TempDir;
use tokio::runtime::Builder;
use tokio::sync::oneshot;

/// It serves all calls on one thread, so work that blocks that thread shows at once.
pub struct Server {
    pub address: Address,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    _folder: Option<TempDir>,
}

impl Server {
    pub fn tcp() -> Self {
        Self::limited(Limits::default())
    }

    pub fn limited(limits: Limits) -> Self {
        Self::start(Address::Tcp("127.0.0.1:0".into()), limits, None)
    }

    #[cfg(unix)]
    pub fn unix() -> Self {
        let folder = TempDir::new().unwrap();
        Self::start(Address::Unix(folder.path().join("s.sock")), Limits::default(), Some(folder))
    }

    fn start(address: Address, limits: Limits, _folder: Option<TempDir>) -> Self {
        let limits = Limits { connection_threads: 1.try_into().ok(), ..limits };
        let (bound, binding) = mpsc::channel();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || {
            Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let listener = Listener::bind(&address, Access::default()).await.unwrap();
                bound.send(listener.address().clone()).unwrap();
                // Ends at once, like a killed process, without waiting for idle clients.
                tokio::select! {
                    served = server::serve(listener, limits, std::future::pending()) => served.unwrap(),
                    _ = stopped => {}
                }
            });
        });
        let address = binding.recv().unwrap();
        Self { address, running: Some((stop, thread)), _folder }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            assert!(thread.join().is_ok() || thread::panicking(), "the server panicked");
        }
    }
}
