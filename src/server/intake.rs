//! Lets each request through to the decoder only once its memory is reserved.
//!
//! Its length is not enough to go by: two bytes on the wire can decode to a whole struct.

use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use futures_util::stream;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use prost::encoding::{self, DecodeContext, WireType};
use prost_reflect::{Kind, MessageDescriptor};
use tonic::Status;
use tonic::body::Body;

use super::call::{Call, HEAVY_BYTES};
use super::threads::step_aside;

/// gRPC puts a flag and a big-endian length before each message.
const PREFIX_BYTES: usize = 5;
/// A shorter request decodes to little, whatever it holds. Health and reflection take no more.
const SMALL_BYTES: u64 = 2048;
/// One element of a list of messages: the largest struct, its checked copy, and room to grow.
const LISTED_MESSAGE_BYTES: u64 = 384;
/// The same for a list of cells, which can be far longer.
const LISTED_CELL_BYTES: u64 = 48;
/// The same for a number or a string.
const LISTED_VALUE_BYTES: u64 = 64;

struct Intake {
    body: Body,
    buffer: BytesMut,
    call: Arc<Call>,
    /// `None` for the services that are not ours.
    kind: Option<MessageDescriptor>,
}

pub fn metered(body: Body, call: Arc<Call>, kind: Option<MessageDescriptor>) -> Body {
    let intake = Intake { body, buffer: BytesMut::new(), call, kind };
    Body::new(StreamBody::new(stream::try_unfold(intake, |mut intake| async {
        Ok::<_, Status>(intake.next().await?.map(|message| (Frame::data(message), intake)))
    })))
}

impl Intake {
    /// A whole message with its prefix.
    async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        self.fill(PREFIX_BYTES).await?;
        let Some(&[_, length @ ..]) = self.buffer.first_chunk::<PREFIX_BYTES>() else {
            return if self.buffer.is_empty() { Ok(None) } else { Err(cut_short()) };
        };
        let bytes = u64::from(u32::from_be_bytes(length));
        if self.kind.is_none() && bytes > SMALL_BYTES {
            return Err(Status::resource_exhausted("this request is too long for its method"));
        }
        self.call.budget.check_request_bytes(bytes)?;
        // Our buffer and the decoder's.
        self.call.cover_request(2 * bytes)?;
        let framed = PREFIX_BYTES + bytes as usize;
        self.buffer.reserve(framed.saturating_sub(self.buffer.len()));
        self.fill(framed).await?;
        if self.buffer.len() < framed {
            return Err(cut_short());
        }
        let message = self.buffer.split_to(framed).freeze();
        if bytes >= HEAVY_BYTES / 16 {
            step_aside().await;
        }
        if let Some(kind) = self.kind.as_ref().filter(|_| bytes > SMALL_BYTES) {
            let decoded = decoded_bytes(&message[PREFIX_BYTES..], kind).ok_or_else(|| {
                Status::invalid_argument(format!("this request is no valid {}", kind.name()))
            })?;
            self.call.cover_request(2 * bytes + decoded)?;
        }
        Ok(Some(message))
    }

    /// Reads until the buffer is this long or the client has sent all.
    async fn fill(&mut self, bytes: usize) -> Result<(), Status> {
        while self.buffer.len() < bytes
            && let Some(frame) = self.body.frame().await
        {
            self.buffer.extend_from_slice(&frame?.into_data().unwrap_or_default());
            self.call.activity.note();
        }
        Ok(())
    }
}

fn cut_short() -> Status {
    Status::invalid_argument("the call ended in the middle of a request")
}

/// A bound on what decoding allocates. No message of ours contains its own kind.
fn decoded_bytes(mut message: &[u8], kind: &MessageDescriptor) -> Option<u64> {
    let mut total = 0;
    while !message.is_empty() {
        let (number, wire_type) = encoding::decode_key(&mut message).ok()?;
        let mut content: &[u8] = &[];
        if wire_type == WireType::LengthDelimited {
            let length = encoding::decode_varint(&mut message).ok()?;
            (content, message) = message.split_at_checked(length.try_into().ok()?)?;
        } else {
            encoding::skip_field(wire_type, number, &mut message, DecodeContext::default()).ok()?;
        }
        let Some(field) = kind.get_field(number) else { continue };
        let (element_bytes, content_bytes) = match field.kind() {
            Kind::Message(inner) if inner.name() == "Cell" => (LISTED_CELL_BYTES, 0),
            Kind::Message(inner) => (LISTED_MESSAGE_BYTES, decoded_bytes(content, &inner)?),
            Kind::String | Kind::Bytes => (LISTED_VALUE_BYTES, content.len() as u64),
            // Packed numbers go into a list that grows. A varint may take a single byte here.
            Kind::Fixed32 | Kind::Sfixed32 | Kind::Float | Kind::Double => {
                (LISTED_VALUE_BYTES, 2 * content.len() as u64)
            }
            Kind::Int32 | Kind::Uint32 => (LISTED_VALUE_BYTES, 8 * content.len() as u64),
            _ => (LISTED_VALUE_BYTES, 16 * content.len() as u64),
        };
        total += content_bytes + u64::from(field.is_list() || field.is_map()) * element_bytes;
    }
    Some(total)
}
