//! Puts a WebSocket's buffer under the budget. Its library reads a whole message before we see any
//! of it, and keeps the room of the longest.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::env::Error;
use crate::platform::sockets::Stream;
use crate::server::limits::{Need, Peer, RequestContext};

/// A message in fragments is held as frames, and in a list that grows.
const COPIES: u64 = 3;
/// The library reads this much at a time, and each idle session holds it.
pub const READ_BUFFER_BYTES: usize = 4096;

pub struct Metered<S> {
    stream: S,
    memory: RequestContext,
    /// The bytes that have arrived and are part of no finished message, and the most so far.
    pending: usize,
    peak: usize,
    /// Why reading failed, if the budget was the cause.
    pub refusal: Option<Error>,
}

impl<S> Metered<S> {
    pub fn new(stream: S, peer: Arc<Peer>) -> Self {
        let memory = RequestContext::new(peer, Arc::default());
        Self { stream, memory, pending: 0, peak: 0, refusal: None }
    }

    /// A ping is no message, since it may come between the fragments of one.
    pub fn note_ping(&mut self, bytes: usize) {
        const HEAD_BYTES: usize = 6;
        self.pending = self.pending.saturating_sub(HEAD_BYTES + bytes);
    }

    /// Must hear of each message that the library hands over.
    pub fn note_message(&mut self) {
        // At most one read has gone past it.
        self.pending = self.pending.min(READ_BUFFER_BYTES);
    }

    pub fn unmetered(&mut self) -> &mut S {
        &mut self.stream
    }
}

impl<S: Stream> AsyncRead for Metered<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(task, buffer))?;
        self.pending += buffer.filled().len() - before;
        if let growth @ 1.. = self.pending.saturating_sub(self.peak) {
            self.peak = self.pending;
            self.refusal = self.memory.reserve(COPIES * growth as u64, Need::REQUEST).err();
        }
        Poll::Ready(self.refusal.clone().map_or(Ok(()), |refusal| Err(io::Error::other(refusal))))
    }
}

impl<S: Stream> AsyncWrite for Metered<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        task: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(task, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(task)
    }
}
