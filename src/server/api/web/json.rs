//! JSON over plain HTTP, under the server's limits.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use http::{HeaderValue, Response, StatusCode};
use http_body::Body as _;
use http_body_util::{BodyExt, Full};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use tonic::body::Body;

use crate::env::Error;
use crate::script::{excerpt, without_place};
use crate::server::api::metrics_page::calls;
use crate::server::limits::{Held, Need, Peer, RequestContext};
use crate::server::work;

/// Room for a model's longest reply, even with every character escaped.
pub const MESSAGE_MAX_BYTES: usize = 8 * crate::tasks::REPLY_MAX_BYTES;
/// A refusal may quote its request.
const DETAIL_MAX_CHARACTERS: usize = 1000;

/// Notes a request that has been admitted, for its connection's lease and for the metrics.
pub fn note_call(peer: &Peer, path: &str) {
    peer.note_activity();
    calls(path).increment(1);
}

/// A whole request. Its memory is reserved as it arrives.
pub async fn read_body(mut body: Body, context: &mut RequestContext) -> Result<Bytes, Error> {
    let mut bytes = Vec::new();
    loop {
        check_length(bytes.len() as u64 + body.size_hint().lower(), context)?;
        let Some(frame) = body.frame().await else { return Ok(bytes.into()) };
        let frame = frame.map_err(|_| Error::Invalid("the request broke off".into()))?;
        let data = frame.into_data().unwrap_or_default();
        // The list may be twice as long as it needs.
        context.reserve(2 * data.len() as u64, Need::REQUEST)?;
        bytes.extend_from_slice(&data);
    }
}

pub fn check_length(bytes: u64, context: &RequestContext) -> Result<(), Error> {
    context.budget().check_request_bytes(bytes, "this request", "shorten it")?;
    (bytes <= MESSAGE_MAX_BYTES as u64).then_some(()).ok_or_else(too_long)
}

pub fn too_long() -> Error {
    Error::TooLarge(format!("a request may have at most {MESSAGE_MAX_BYTES} bytes"))
}

/// Reserves what reading this JSON can take, and then reads it where that holds up nobody.
pub async fn parse<T: Send + 'static>(
    json: Bytes,
    context: &mut RequestContext,
    read: impl FnOnce(&[u8]) -> T + Send + 'static,
) -> Result<T, Error> {
    const BYTE_NANOS: u64 = 8;
    let (mut part, nanos) = (context.part(), BYTE_NANOS * json.len() as u64);
    let parse = move || part.reserve(parsed_bytes(&json), Need::REQUEST).map(|()| read(&json));
    let parsed = work::run(nanos, parse).await?;
    // What was read is no larger than its text.
    context.reserve(nanos / BYTE_NANOS, Need::REQUEST).map(|()| parsed)
}

/// A few bytes of JSON can stand for a whole map or list, but strings take only their length.
fn parsed_bytes(json: &[u8]) -> u64 {
    const MAP_BYTES: u64 = 768;
    const ITEM_BYTES: u64 = 192;
    let (mut total, mut in_string, mut bytes) = (2 * json.len() as u64, false, json.iter());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'{', false) => total += MAP_BYTES,
            (b'[' | b',', false) => total += ITEM_BYTES,
            _ => {}
        }
    }
    total
}

/// A JSON object whose members are read one by one.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Object<'a>(#[serde(borrow)] BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    /// No text at all is an empty object.
    pub fn parse(json: &'a [u8]) -> Result<Self, Error> {
        let json = if json.trim_ascii().is_empty() { b"{}" } else { json };
        serde_json::from_slice(json)
            .map_err(|error| Error::Invalid(format!("expected a JSON object: {error}")))
    }

    /// A member as it was written, which may be `null`.
    pub fn take_raw(&mut self, name: &str) -> Option<&'a RawValue> {
        self.0.remove(name)
    }

    /// `None` if the member is missing or `null`.
    pub fn take<T: Deserialize<'a>>(&mut self, name: &str) -> Result<Option<T>, Error> {
        let read = |json: &'a RawValue| serde_json::from_str(json.get());
        let value = self.take_raw(name).map_or(Ok(None), read);
        value.map_err(|error| Error::Invalid(format!("{name}: {}", without_place(&error))))
    }

    /// The members that are left, as one value.
    pub fn rest<T: Deserialize<'a>>(self) -> Result<T, Error> {
        let members = serde::de::value::MapDeserializer::new(self.0.into_iter());
        serde_path_to_error::deserialize(members)
            .map_err(|error| Error::Invalid(without_place(&error)))
    }

    /// Refuses any member that is left. `expected` says what the object should look like.
    pub fn finish(self, expected: &str) -> Result<(), Error> {
        let unknown =
            |name: &String| format!("found `{}`, expected {expected}", excerpt(name.as_bytes()));
        self.0.keys().next().map_or(Ok(()), |name| Err(Error::Invalid(unknown(name))))
    }
}

/// It keeps the memory of `context` until it has been written. Without one, it must be small.
pub fn json(value: &impl Serialize, context: Option<RequestContext>) -> Response<Body> {
    let bytes = serde_json::to_vec(value).expect("a response is plain data");
    let mut response = Response::new(Body::new(Full::new(Bytes::from_owner(Held(bytes, context)))));
    let headers = [
        (CONTENT_TYPE, "application/json"),
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// An error in FastAPI's form, which OpenEnv's tools expect.
pub fn detail(status: StatusCode, message: &str) -> Response<Body> {
    let mut response = json(&json!({"detail": shortened(message)}), None);
    *response.status_mut() = status;
    if status == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

pub fn refusal(error: &Error) -> Response<Body> {
    let status = match error {
        Error::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
        Error::NeedsReset(_) | Error::OutOfOrder(_) => StatusCode::CONFLICT,
        Error::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
        Error::Busy(_) => StatusCode::SERVICE_UNAVAILABLE,
        Error::NotFound(_) => StatusCode::NOT_FOUND,
        Error::Denied(_) => StatusCode::UNAUTHORIZED,
        Error::Connection(_) | Error::Incompatible | Error::Interrupted => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
    };
    detail(status, &error.to_string())
}

pub fn shortened(message: &str) -> String {
    message.chars().take(DETAIL_MAX_CHARACTERS).collect()
}
