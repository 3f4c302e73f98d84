//! Any lines as OpenEnv's messages, over a WebSocket and over HTTP, without a socket.
//!
//! The first byte of a line says where the rest goes.

#![no_main]

#[allow(dead_code, reason = "its gRPC methods are for another target")]
mod server;

use std::sync::LazyLock;

use bytes::Bytes;
use dummy_snake::server::WebSocket;
use futures_util::future::{join, pending};
use futures_util::{SinkExt, StreamExt};
use http_body_util::{BodyExt, Full};
use serde_json::Value;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::Role;
use tonic::body::Body;

use server::Server;

const HANDSHAKE: [(&str, &str); 4] = [
    ("connection", "upgrade"),
    ("upgrade", "websocket"),
    ("sec-websocket-version", "13"),
    ("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
];

/// It has room for a quick proof and not for a full one, so no input takes long.
static SERVER: LazyLock<Server> = LazyLock::new(|| Server::start(32));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    SERVER.runtime.block_on(async {
        let path = if input.starts_with(b"M") { "/mcp" } else { "/ws" };
        let request = HANDSHAKE.iter().fold(http::Request::get(path), |all, one| all.header(one.0, one.1));
        let mut accepted = SERVER.api.answer(request.body(Body::empty()).unwrap(), SERVER.api.peer()).await;
        let socket: WebSocket = accepted.extensions_mut().remove().unwrap();
        let (ours, theirs) = tokio::io::duplex(16 << 20);
        let talking = socket.talk(theirs, SERVER.api.peer(), pending::<()>());
        for id in join(talking, play(ours, input)).await.1 {
            let close = format!(r#"{{"jsonrpc":"2.0","method":"openenv/session/close","params":{{"session_id":"{id}"}}}}"#);
            post("/mcp", close.as_bytes(), &mut Vec::new()).await;
        }
        for gauge in ["pools", "memory_bytes"] {
            SERVER.wait_for_zero(gauge).await;
        }
    });
});

/// Returns the sessions that outlast the connection.
async fn play(stream: DuplexStream, input: &[u8]) -> Vec<String> {
    let mut socket = WebSocketStream::from_raw_socket(stream, Role::Client, None).await;
    let mut sessions = Vec::new();
    for (kind, rest) in input.split(|&byte| byte == b'\n').filter_map(<[u8]>::split_first) {
        match kind {
            b'r' => post("/reset", rest, &mut sessions).await,
            b's' => post("/step", rest, &mut sessions).await,
            b'm' => post("/mcp", rest, &mut sessions).await,
            b'f' => _ = socket.get_mut().write_all(rest).await,
            _ => _ = socket.send(Message::binary(rest.to_vec())).await,
        }
    }
    socket.get_mut().shutdown().await.unwrap();
    while let Some(Ok(message)) = socket.next().await {
        if let Message::Text(text) = message {
            check(text.as_bytes(), &mut sessions);
        }
    }
    sessions
}

async fn post(path: &str, body: &[u8], sessions: &mut Vec<String>) {
    let request =
        http::Request::post(path).body(Body::new(Full::new(Bytes::copy_from_slice(body))));
    let (head, body) = SERVER.api.answer(request.unwrap(), SERVER.api.peer()).await.into_parts();
    assert_ne!(head.status, http::StatusCode::INTERNAL_SERVER_ERROR);
    sessions.extend(head.headers.get("mcp-session-id").map(|id| id.to_str().unwrap().into()));
    if head.status != http::StatusCode::ACCEPTED {
        check(&body.collect().await.unwrap().to_bytes(), sessions);
    }
}

/// Every reply is a JSON object.
fn check(reply: &[u8], sessions: &mut Vec<String>) {
    let reply: Value = serde_json::from_slice(reply).unwrap();
    assert!(reply.is_object());
    let ids = [&reply["result"]["session_id"], &reply["data"]["result"]["session_id"]];
    sessions.extend(ids.into_iter().filter_map(Value::as_str).map(String::from));
}
