//! The life of one connection.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tonic::body::Body;

use crate::platform::sockets::Accepted;
use crate::server::limits::Quota;
use crate::server::{Api, Peer, ServeError, WebSocket, lock};
use crate::wire::FRAME_BYTES;

/// How far a client may send ahead of the server. It bounds what a connection can queue up.
const WINDOW_BYTES: u32 = 2 << 20;
/// For the headers of an HTTP/1 request.
const HEAD_MAX_BYTES: usize = 64 << 10;
const STREAMS_MAX: u32 = 1024;
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(10);
/// A connection on which no call has been admitted by then is closed.
const FIRST_CALL_DEADLINE: Duration = Duration::from_secs(60);
/// A connection past the limit stays this long, so that its first call hears why.
const REFUSED_STAY: Duration = Duration::from_secs(2);
/// A silent connection gets this long to read that it is being closed.
const GOODBYE: Duration = Duration::from_secs(1);

/// Serves until the client goes, falls silent or, once `draining` changes, has finished its calls.
pub async fn serve(
    accepted: Accepted,
    api: Arc<Api>,
    thread_load: Arc<Quota>,
    mut draining: watch::Receiver<()>,
) -> Result<(), ServeError> {
    let (place, peer) = (api.budget.admit_connection(), Peer::new(api.budget.clone(), thread_load));
    let mut stream = accepted.into_stream()?;
    if let Some(tls) = api.access.tls.clone().map(TlsAcceptor::from) {
        stream = Box::new(timeout(HANDSHAKE_DEADLINE, tls.accept(stream)).await??);
    }
    let upgrade = Arc::new(Mutex::new(None));
    let answer = hyper::service::service_fn(|mut request: http::Request<_>| {
        let (api, peer, refusal) = (api.clone(), peer.clone(), place.as_ref().err().cloned());
        let (upgrade, stream) = (upgrade.clone(), hyper::upgrade::on(&mut request));
        async move {
            let mut response = match refusal {
                Some(error) => Api::refuse(&request, error),
                None => api.answer(request.map(Body::new), peer).await,
            };
            if let Some(socket) = response.extensions_mut().remove::<WebSocket>() {
                *lock(&upgrade) = Some((socket, stream));
            }
            Ok::<_, Infallible>(response)
        }
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(HEAD_MAX_BYTES);
    builder
        .http2()
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_frame_size(FRAME_BYTES)
        .max_concurrent_streams(STREAMS_MAX)
        // Calls whose deadlines passed together must not end the others.
        .max_pending_accept_reset_streams(STREAMS_MAX as usize);
    let mut connection =
        Box::pin(builder.serve_connection_with_upgrades(TokioIo::new(stream), answer));
    let first_call = if place.is_ok() { FIRST_CALL_DEADLINE } else { REFUSED_STAY };
    // How long the client then has to finish.
    let mut closing = pin!(async {
        tokio::select! {
            () = silence(&peer, first_call) => GOODBYE,
            _ = draining.changed() => Duration::MAX,
        }
    });
    tokio::select! {
        biased;
        ended = &mut connection => ended?,
        time_left = &mut closing => {
            connection.as_mut().graceful_shutdown();
            return timeout(time_left, connection).await?;
        }
    }
    drop(connection);
    let Some((socket, stream)) = lock(&upgrade).take() else { return Ok(()) };
    Box::pin(socket.talk(TokioIo::new(stream.await?), peer.clone(), closing)).await
}

/// Completes when the client has neither sent nor read for so long that its pools are gone,
/// unless it only watches our health. Closing frees the replies that wait for a frozen client.
async fn silence(peer: &Peer, first_call_deadline: Duration) {
    let (limits, mut watcher) = (peer.budget.limits, None);
    let (tick, term) = (limits.lost_lease(), limits.lease() + limits.lost_lease());
    let mut left = term.min(first_call_deadline);
    while !left.is_zero() {
        sleep(tick.min(left)).await;
        left = if peer.take_activity() { term } else { left.saturating_sub(tick) };
        if left.is_zero() && peer.only_watches() {
            watcher = watcher.or_else(|| peer.budget.health_watchers.take_one());
            left = watcher.as_ref().map_or(left, |_| tick);
        }
    }
}
