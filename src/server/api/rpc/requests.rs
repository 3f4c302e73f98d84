use std::sync::Arc;

use bytes::{Buf, Bytes};
use http_body_util::BodyExt;
use prost::Message;
use prost_reflect::MessageDescriptor;
use tonic::Status;
use tonic::body::Body;

use super::decoded_size::decoded_bytes;
use super::{PREFIX_BYTES, Replies, Reply};
use crate::env::Error;
use crate::server::limits::{Need, Peer, RequestContext};
use crate::server::work::{self, Interrupted};
use crate::wire::BusyPoll;

/// A shorter request decodes to little, whatever it holds.
const SMALL_BYTES: usize = 256;
/// Decoding takes about this long at most for each byte.
const BYTE_NANOS: u64 = 8;

pub trait Decoded: Message + Default + 'static {}
impl<M: Message + Default + 'static> Decoded for M {}

/// The requests of one call. Each is read, and then decoded, only once its memory is reserved.
pub struct Requests {
    body: Body,
    /// What has arrived and has not been read.
    unread: Bytes,
    kind: MessageDescriptor,
    peer: Arc<Peer>,
    call: Arc<()>,
    poll: BusyPoll,
}

impl Requests {
    pub fn new(body: Body, kind: MessageDescriptor, peer: Arc<Peer>) -> Self {
        peer.note_activity();
        let (unread, call, poll) = Default::default();
        Self { body, unread, kind, peer, call, poll }
    }

    /// The request of a call that has only one.
    pub async fn only<M: Decoded>(mut self) -> Result<(M, RequestContext), Status> {
        self.next().await?.ok_or_else(|| Status::invalid_argument("the call has no request"))
    }

    /// Answers such a call with work of any length. Its connection counts as active meanwhile.
    pub async fn answer_in_background<M: Decoded, R: Decoded>(
        self,
        answer: fn(&M, &mut RequestContext, Interrupted) -> Result<R, Error>,
    ) -> Result<Replies, Status> {
        let (peer, (request, mut context)) = (self.peer.clone(), self.only().await?);
        let answering = work::run_in_background(move |is_abandoned| {
            let interrupted = || {
                peer.note_activity();
                is_abandoned()
            };
            Ok(Reply::new(&answer(&request, &mut context, &interrupted)?, Some(context)))
        });
        Ok(answering.await?.alone())
    }

    pub async fn next<M: Decoded>(&mut self) -> Result<Option<(M, RequestContext)>, Status> {
        if !self.fill().await? {
            return Ok(None);
        }
        let mut prefix = self.read(PREFIX_BYTES).await?;
        let (is_compressed, length) = (prefix.get_u8() != 0, prefix.get_u32() as usize);
        if is_compressed {
            return Err(Status::unimplemented("this server takes no compressed requests"));
        }
        let mut context = RequestContext::new(self.peer.clone(), self.call.clone());
        context.budget().check_request_bytes(length as u64, "this request", "split it")?;
        context.reserve(length.max(self.unread.len()) as u64, Need::REQUEST)?;
        let (bytes, kind) = (self.read(length).await?, self.kind.clone());
        let decode = move || {
            let invalid = || Error::Invalid(format!("this is no valid {}", kind.name()));
            if length > SMALL_BYTES {
                let decoded_bytes = decoded_bytes(&bytes, &kind).ok_or_else(invalid)?;
                context.reserve(decoded_bytes, Need::REQUEST)?;
            }
            Ok((M::decode(bytes).map_err(|_| invalid())?, context))
        };
        Ok(Some(work::run(BYTE_NANOS * length as u64, decode).await?))
    }

    async fn read(&mut self, length: usize) -> Result<Bytes, Status> {
        if length <= self.unread.len() {
            return Ok(self.unread.split_to(length));
        }
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            if !self.fill().await? {
                return Err(Status::invalid_argument("the call ended in the middle of a request"));
            }
            let count = self.unread.len().min(length - bytes.len());
            bytes.extend_from_slice(&self.unread.split_to(count));
        }
        Ok(bytes.into())
    }

    /// Waits until there is something to read. False if the client has sent all.
    async fn fill(&mut self) -> Result<bool, Status> {
        while self.unread.is_empty() {
            // An empty slice would still keep the last buffer from being used again.
            self.unread = Bytes::new();
            let Some(frame) = self.poll.wait(self.body.frame()).await else { return Ok(false) };
            self.unread = frame?.into_data().unwrap_or_default();
            self.peer.note_activity();
        }
        Ok(true)
    }
}
