use std::sync::Arc;

use bytes::{BufMut, Bytes};
use futures_util::stream::{self, BoxStream, StreamExt};
use http::header::CONTENT_TYPE;
use http_body::Frame;
use http_body_util::StreamBody;
use prost::Message;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::Status;
use tonic::body::Body;
use tonic::metadata::GRPC_CONTENT_TYPE;

use super::PREFIX_BYTES;
use crate::server::limits::{Peer, RequestContext};
use crate::wire::REVISION;

/// The replies of one call. An error ends it.
pub type Replies = BoxStream<'static, Result<Reply, Status>>;

/// An encoded message. It keeps its request's memory reserved until it has been written.
pub struct Reply {
    bytes: Vec<u8>,
    _context: Option<RequestContext>,
    _unwritten: Option<OwnedSemaphorePermit>,
}

impl Reply {
    /// A reply without a context must be small, or have its memory reserved elsewhere.
    pub fn new(message: &impl Message, context: Option<RequestContext>) -> Self {
        let length = message.encoded_len();
        let mut bytes = Vec::with_capacity(PREFIX_BYTES + length);
        bytes.put_u8(0);
        bytes.put_u32(length as u32);
        message.encode(&mut bytes).expect("a Vec grows as needed");
        Self { bytes, _context: context, _unwritten: None }
    }

    /// As the only reply of its call.
    pub fn alone(self) -> Replies {
        stream::iter([Ok(self)]).boxed()
    }
}

impl AsRef<[u8]> for Reply {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// The next reply is made only when the last has been written, so a client that does not read
/// holds one reply a stream, and holds up only itself.
pub fn response(replies: Replies, peer: Arc<Peer>) -> http::Response<Body> {
    let state = Some((replies, Arc::new(Semaphore::new(1)), peer));
    let frames = stream::unfold(state, |state| async {
        let (mut replies, one_at_a_time, peer) = state?;
        let _unwritten = one_at_a_time.clone().acquire_owned().await.ok();
        let status = match replies.next().await {
            Some(Ok(reply)) => {
                peer.note_activity();
                let frame = Frame::data(Bytes::from_owner(Reply { _unwritten, ..reply }));
                return Some((Ok::<_, Status>(frame), Some((replies, one_at_a_time, peer))));
            }
            Some(Err(status)) => status,
            None => Status::ok(""),
        };
        Some((Ok(trailers(&status)), None))
    });
    let response = http::Response::builder().header(CONTENT_TYPE, GRPC_CONTENT_TYPE);
    let response = response.header(REVISION.0, REVISION.1);
    response.body(Body::new(StreamBody::new(frames))).expect("the headers are valid")
}

pub(super) fn trailers(status: &Status) -> Frame<Bytes> {
    let mut trailers = http::HeaderMap::new();
    status.add_header(&mut trailers).expect("a message is escaped, so it is a valid header");
    Frame::trailers(trailers)
}
