//! The life of one connection.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http2;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tonic::Status;
use tonic::body::Body;

use super::call::Activity;
use super::listener::Accepted;
use super::threads::CallExecutor;
use super::{ServeError, Services};
use crate::env::Error;
use crate::wire::FRAME_BYTES;

/// How far a client may send ahead of the server. It bounds what a connection can queue up.
const WINDOW_BYTES: u32 = 2 << 20;
const STREAMS_MAX: u32 = 1024;
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(10);
/// A connection on which no call has been admitted by then is closed.
const FIRST_CALL_DEADLINE: Duration = Duration::from_secs(60);
/// A connection past the limit stays this long, so that its first call hears why.
const REFUSED_STAY: Duration = Duration::from_secs(2);

/// Serves until the client goes, falls silent or, once `draining` changes, has finished its calls.
pub async fn serve(accepted: Accepted, services: Arc<Services>, draining: watch::Receiver<()>) {
    let slot = services.budget.admit_connection();
    let client = Client { services, draining, refusal: slot.as_ref().err().cloned() };
    if let Err(cause) = client.greet(accepted).await {
        tracing::debug!(%cause, "a connection failed");
    }
}

struct Client {
    services: Arc<Services>,
    draining: watch::Receiver<()>,
    refusal: Option<Error>,
}

impl Client {
    async fn greet(self, accepted: Accepted) -> Result<(), ServeError> {
        match accepted {
            Accepted::Unix(stream) => self.converse(UnixStream::from_std(stream)?).await,
            Accepted::Tcp(stream) => {
                let stream = TcpStream::from_std(stream)?;
                let Some(tls) = self.services.access.tls() else {
                    return self.converse(stream).await;
                };
                let stream = timeout(HANDSHAKE_DEADLINE, tls.accept(stream)).await??;
                self.converse(stream).await
            }
        }
    }

    async fn converse(
        mut self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<(), ServeError> {
        let activity = Activity::default();
        let mut silence = pin!(self.silence(activity.clone()));
        let answer = hyper::service::service_fn(|request: http::Request<_>| {
            let (services, activity) = (self.services.clone(), activity.clone());
            let refusal = self.refusal.clone();
            async move {
                Ok::<_, Infallible>(match refusal {
                    Some(error) => Status::from(error).into_http(),
                    None => services.answer(request.map(Body::new), activity).await,
                })
            }
        });
        let connection = http2::Builder::new(CallExecutor)
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_frame_size(FRAME_BYTES)
            .max_concurrent_streams(STREAMS_MAX)
            // Calls whose deadlines passed together must not end the others.
            .max_pending_accept_reset_streams(STREAMS_MAX as usize)
            .serve_connection(TokioIo::new(stream), answer);
        let mut connection = pin!(connection);
        tokio::select! {
            biased;
            ended = &mut connection => return Ok(ended?),
            () = &mut silence => return Ok(()),
            _ = self.draining.changed() => connection.as_mut().graceful_shutdown(),
        }
        Ok(connection.await?)
    }

    /// Completes when the client has neither sent nor read for so long that its pools are gone.
    /// Closing is the only way to free the replies that wait for a frozen client.
    fn silence(&self, activity: Activity) -> impl Future<Output = ()> + use<> {
        let limits = self.services.budget.limits;
        let tick = limits.lost_lease();
        let term = limits.lease() + tick;
        let mut left = if self.refusal.is_some() { REFUSED_STAY } else { FIRST_CALL_DEADLINE };
        async move {
            while !left.is_zero() {
                sleep(tick.min(left)).await;
                left = if activity.has_happened() { term } else { left.saturating_sub(tick) };
            }
        }
    }
}
