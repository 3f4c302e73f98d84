use std::sync::Arc;

use bytes::{BufMut, Bytes};
use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use http::header::CONTENT_TYPE;
use http_body::Frame;
use http_body_util::StreamBody;
use prost::Message;
use tokio::sync::Mutex;
use tonic::Status;
use tonic::body::Body;
use tonic::metadata::GRPC_CONTENT_TYPE;

use super::{Deadline, PREFIX_BYTES};
use crate::server::limits::{Held, Peer, RequestContext};
use crate::wire::REVISION;

/// An encoded message. It keeps its request's memory reserved until it has been written.
pub type Reply = Held<Vec<u8>, Option<RequestContext>>;
/// The replies of one call. An error ends it.
pub type Replies = BoxStream<'static, Result<Reply, Status>>;

impl Reply {
    /// A reply without a context must be small, or have its memory reserved elsewhere.
    pub fn new(message: &impl Message, context: Option<RequestContext>) -> Self {
        let length = message.encoded_len();
        let mut bytes = Vec::with_capacity(PREFIX_BYTES + length);
        bytes.put_u8(0);
        bytes.put_u32(length as u32);
        message.encode(&mut bytes).expect("a Vec grows as needed");
        Self(bytes, context)
    }

    /// As the only reply of its call.
    pub fn alone(self) -> Replies {
        stream::iter([Ok(self)]).boxed()
    }
}

/// The next reply is made only when the last has been written, so a client that does not read
/// holds one reply a stream, and holds up only itself.
pub fn response(mut replies: Replies, peer: Arc<Peer>, deadline: Deadline) -> http::Response<Body> {
    let one_at_a_time = Arc::new(Mutex::new(()));
    let frames = async_stream::try_stream! {
        loop {
            let unwritten = one_at_a_time.clone().lock_owned().await;
            let reply = replies.next().await.unwrap_or_else(|| Err(Status::ok("")))?;
            peer.note_activity();
            yield Frame::data(Bytes::from_owner(Held(reply, unwritten)));
        }
    };
    let response = http::Response::builder().header(CONTENT_TYPE, GRPC_CONTENT_TYPE);
    let response = response.header(REVISION.0, REVISION.1);
    response.body(body(frames.boxed(), deadline)).expect("the headers are valid")
}

/// Sends frames until they end. A status among them, or the deadline, becomes the trailers.
pub fn body(
    mut frames: BoxStream<'static, Result<Frame<Bytes>, Status>>,
    deadline: Deadline,
) -> Body {
    Body::new(StreamBody::new(async_stream::stream! {
        let status = loop {
            match deadline.keep(frames.try_next()).await {
                Ok(Some(frame)) => yield Ok::<_, Status>(frame),
                Ok(None) => return,
                Err(status) => break status,
            }
        };
        // What the call held is free before its client hears of the end.
        drop(frames);
        let mut trailers = http::HeaderMap::new();
        status.add_header(&mut trailers).expect("a message is escaped, so it is a valid header");
        yield Ok(Frame::trailers(trailers));
    }))
}
