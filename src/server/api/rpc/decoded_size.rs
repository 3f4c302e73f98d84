//! What a request will take once it is decoded.
//!
//! Its length does not tell: two bytes on the wire can decode to a whole struct. A cap on the length
//! that allowed for that would refuse ordinary steps and resets.

use prost::encoding::{self, DecodeContext, WireType};
use prost_reflect::{Kind, MessageDescriptor};

/// One element of a list of messages: the largest struct, its checked copy, and room to grow.
const LISTED_MESSAGE_BYTES: u64 = 384;
/// The same for a list of cells, which can be far longer.
const LISTED_CELL_BYTES: u64 = 48;
/// The same for a number or a string.
const LISTED_VALUE_BYTES: u64 = 64;

/// A bound on what decoding allocates, or `None` if the message is malformed. No message of ours
/// contains its own kind.
pub fn decoded_bytes(mut message: &[u8], kind: &MessageDescriptor) -> Option<u64> {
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
