//! One WebSocket, which has a session of its own unless it names another.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::FuturesUnordered;
use futures_util::{SinkExt, StreamExt};
use http::{Request, Response, StatusCode};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message};
use tonic::body::Body;

use super::exchange::{Outcome, Protocol};
use super::metered::{Metered, READ_BUFFER_BYTES};
use super::{Sessions, new_context};
use crate::env::Error;
use crate::platform::sockets::Stream;
use crate::server::api::web::{self, MESSAGE_MAX_BYTES};
use crate::server::{Peer, ServeError};

/// A client gets this long to read our last words.
const GOODBYE: Duration = Duration::from_secs(1);

/// A handshake that has been accepted.
#[derive(Clone)]
pub struct WebSocket {
    sessions: Arc<Sessions>,
    protocol: Protocol,
    session_id: Option<String>,
}

pub fn accept(
    sessions: Arc<Sessions>,
    request: &Request<Body>,
    protocol: Protocol,
) -> Response<Body> {
    let Ok(mut response) = create_response_with_body(request, Body::empty) else {
        return web::detail(StatusCode::UPGRADE_REQUIRED, "this is a WebSocket, over HTTP/1.1");
    };
    let mut query = request.uri().query().unwrap_or_default().split('&');
    let session_id = query.find_map(|pair| pair.strip_prefix("session_id=")).map(String::from);
    response.extensions_mut().insert(WebSocket { sessions, protocol, session_id });
    response
}

impl WebSocket {
    /// Serves the connection until its client goes, or `closing` completes.
    ///
    /// # Errors
    /// If the connection breaks, or its client breaks the protocol.
    pub async fn talk(
        self,
        stream: impl Stream,
        peer: Arc<Peer>,
        closing: impl Future + Unpin,
    ) -> Result<(), ServeError> {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(0)
            .max_frame_size(Some(MESSAGE_MAX_BYTES))
            .max_message_size(Some(MESSAGE_MAX_BYTES));
        let stream = Metered::new(stream, peer.clone());
        let mut socket = WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await;
        // This polls it only when it has woken, and not with every message.
        let mut closing = FuturesUnordered::from_iter([closing]);
        let (code, refusal) = tokio::select! {
            biased;
            ended = self.serve(&mut socket, &peer) => match ended {
                Ok(()) => (CloseCode::Normal, None),
                Err(error) => (CloseCode::Policy, Some(error)),
            },
            _ = closing.next() => (CloseCode::Away, None),
        };
        let goodbye = async {
            if let Some(error) = refusal {
                socket.send(Message::text(self.protocol.refusal(&error))).await?;
            }
            // If the client has closed first, this sends our answer to that.
            socket.close(Some(CloseFrame { code, reason: "".into() })).await.ok();
            socket.flush().await.ok();
            let stream = socket.get_mut().unmetered();
            stream.shutdown().await?;
            // To leave bytes unread would reset the connection, and lose what we have just sent.
            Ok(tokio::io::copy(stream, &mut tokio::io::sink()).await.map(drop)?)
        };
        timeout(GOODBYE, goodbye).await.unwrap_or(Ok(()))
    }

    /// Answers until the client closes or goes. An error is one that ends the connection.
    async fn serve(
        &self,
        socket: &mut WebSocketStream<Metered<impl Stream>>,
        peer: &Arc<Peer>,
    ) -> Result<(), Error> {
        let sessions = &self.sessions;
        let own;
        let id = match &self.session_id {
            Some(id) => id,
            None => {
                own = sessions.open(&new_context(peer.clone())?).await?;
                &own.id
            }
        };
        loop {
            let json: Bytes = match socket.next().await {
                Some(Ok(Message::Text(text))) => text.into(),
                Some(Ok(Message::Binary(bytes))) => bytes,
                Some(Ok(Message::Ping(bytes) | Message::Pong(bytes))) => {
                    socket.get_mut().note_ping(bytes.len());
                    // So that the pongs of a client that never reads cannot pile up.
                    socket.flush().await.ok();
                    continue;
                }
                Some(Err(tungstenite::Error::Capacity(_))) => return Err(web::too_long()),
                _ => return socket.get_mut().refusal.take().map_or(Ok(()), Err),
            };
            socket.get_mut().note_message();
            peer.note_activity();
            let mut context = new_context(peer.clone())?;
            let stays_open = match self.protocol.answer(json, sessions, id, &mut context).await {
                Outcome::Reply(text) => socket.send(Message::text(text)).await.is_ok(),
                Outcome::Silence => true,
                Outcome::Close => false,
            };
            if !stays_open {
                return Ok(());
            }
        }
    }
}
