//! One gRPC call, as bytes in and bytes out.

use std::convert::Infallible;

use bytes::{Buf, Bytes, BytesMut};
use dummy_snake::server::Api;
use http_body::Frame;
use http_body_util::{BodyExt, Full, StreamBody};
use tokio::sync::mpsc::{self, UnboundedSender};
use tonic::body::Body;
use tonic::{Code, Status};

/// A flag and a length.
const PREFIX_BYTES: usize = 5;

pub fn framed(message: &[u8]) -> Vec<u8> {
    [&[0], &(message.len() as u32).to_be_bytes()[..], message].concat()
}

pub struct Call {
    requests: Option<UnboundedSender<Bytes>>,
    replies: Body,
    unread: BytesMut,
    status: Option<Status>,
}

impl Call {
    /// A call whose whole body is known.
    pub async fn whole(api: &Api, path: &str, body: &[u8]) -> Self {
        Self::start(api, path, Body::new(Full::new(Bytes::copy_from_slice(body)))).await
    }

    /// A stream that waits for [`Self::send`].
    pub async fn open(api: &Api, path: &str) -> Self {
        let (requests, mut sent) = mpsc::unbounded_channel();
        let frames = futures_util::stream::poll_fn(move |context| {
            sent.poll_recv(context).map(|data| data.map(Frame::data).map(Ok::<_, Infallible>))
        });
        let call = Self::start(api, path, Body::new(StreamBody::new(frames))).await;
        Self { requests: Some(requests), ..call }
    }

    async fn start(api: &Api, path: &str, body: Body) -> Self {
        let request = http::Request::post(path).version(http::Version::HTTP_2);
        let request = request.header("content-type", "application/grpc");
        let response = api.answer(request.body(body).unwrap(), api.peer()).await;
        let status = Status::from_header_map(response.headers());
        Self { requests: None, replies: response.into_body(), unread: BytesMut::new(), status }
    }

    /// Sends the bytes in two pieces, as a network may.
    pub fn send(&self, bytes: &[u8], cut: usize) {
        let pieces: [&[u8]; 2] = bytes.split_at(cut.min(bytes.len())).into();
        for piece in pieces {
            // The server may have ended the call.
            self.requests.as_ref().unwrap().send(Bytes::copy_from_slice(piece)).ok();
        }
    }

    /// The next message, or `None` at the end of the call.
    pub async fn reply(&mut self) -> Option<Bytes> {
        loop {
            if let Some(&[_, length @ ..]) = self.unread.first_chunk::<PREFIX_BYTES>()
                && let length = u32::from_be_bytes(length) as usize
                && self.unread.len() >= PREFIX_BYTES + length
            {
                self.unread.advance(PREFIX_BYTES);
                return Some(self.unread.split_to(length).freeze());
            }
            if self.status.is_some() {
                assert!(self.unread.is_empty(), "the call ended within a reply");
                return None;
            }
            let frame = self.replies.frame().await.expect("the call ended without a status");
            match frame.unwrap().into_data() {
                Ok(data) => self.unread.extend_from_slice(&data),
                Err(frame) => self.status = frame.trailers_ref().and_then(Status::from_header_map),
            }
        }
    }

    /// Ends the requests, and reads on to the status.
    pub async fn finish(mut self, mut each_reply: impl FnMut(&[u8])) -> Code {
        self.requests = None;
        while let Some(reply) = self.reply().await {
            each_reply(&reply);
        }
        self.status.unwrap().code()
    }
}
