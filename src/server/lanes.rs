//! One single-threaded runtime a core, each with its share of the connections.
//!
//! A request is then read, answered and written on one thread. A work-stealing runtime wakes a
//! second thread on the way, which doubles the round trip.

use std::io;

use futures_util::{StreamExt, stream};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot};
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::Connected;

use super::ServeError;
use crate::wire::{FRAME_BYTES, WINDOW_BYTES};

/// Running threads. Dropping this ends them at once.
pub struct Lanes<S> {
    inboxes: Vec<mpsc::UnboundedSender<S>>,
    /// A lane sends how it ended, and stops early if its receiver is dropped.
    results: Vec<oneshot::Receiver<Result<(), tonic::transport::Error>>>,
    next: usize,
}

impl<S: Send + 'static> Lanes<S> {
    /// `adopt` ties a connection to the runtime of the lane that it is called on.
    pub fn start<Io>(
        count: usize,
        routes: &Routes,
        adopt: fn(S) -> io::Result<Io>,
    ) -> io::Result<Self>
    where
        Io: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
    {
        let mut lanes = Self { inboxes: Vec::new(), results: Vec::new(), next: 0 };
        for _ in 0..count {
            let ((inbox, mut connections), (mut result, awaited)) =
                (mpsc::unbounded_channel(), oneshot::channel());
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .thread_name("snake-work")
                .build()?;
            let incoming =
                stream::poll_fn(move |context| connections.poll_recv(context)).map(adopt);
            let served = Server::builder()
                .initial_stream_window_size(WINDOW_BYTES)
                .initial_connection_window_size(WINDOW_BYTES)
                .max_frame_size(FRAME_BYTES)
                .add_routes(routes.clone())
                // With any shutdown signal, the end of `incoming` starts a graceful shutdown.
                .serve_with_incoming_shutdown(incoming, std::future::pending());
            std::thread::Builder::new().name("snake-serve".into()).spawn(move || {
                runtime.block_on(async {
                    tokio::select! {
                        served = served => result.send(served).unwrap_or(()),
                        () = result.closed() => {}
                    }
                });
                // Work that is still running has no caller left.
                runtime.shutdown_background();
            })?;
            lanes.inboxes.push(inbox);
            lanes.results.push(awaited);
        }
        Ok(lanes)
    }

    pub fn hand_over(&mut self, connection: S) {
        self.next = (self.next + 1) % self.inboxes.len();
        self.inboxes[self.next].send(connection).ok();
    }

    /// Tells every connection to wind up, and waits until they have.
    pub async fn drain(mut self) -> Result<(), ServeError> {
        self.inboxes.clear();
        for result in self.results {
            result.await??;
        }
        Ok(())
    }
}
