//! Sequence numbers: a request that comes again gets the same response, and moves nothing.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::env::Error;
use crate::wire::proto::{play_request::Request, play_response::Response};

/// A numbered request. A hash stands for its content, which may be large.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Numbered {
    sequence: u64,
    content: u64,
}

impl Numbered {
    pub fn of(request: &Request) -> Option<Self> {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let (sequence, content) = match request {
            Request::Reset(reset) => {
                (reset.sequence, hasher.hash_one(prost::Message::encode_to_vec(reset)))
            }
            Request::Step(step) => (step.sequence, hasher.hash_one(step)),
            Request::Restore(restore) => (restore.sequence, hasher.hash_one(restore)),
            _ => return None,
        };
        (sequence != 0).then_some(Self { sequence, content })
    }
}

/// The last numbered request of a pool and its response, kept in case the response was lost.
#[derive(Default)]
pub struct Repeats(Option<(Numbered, Response)>);

impl Repeats {
    /// The response, unless the request is new.
    pub fn find(&self, request: Numbered) -> Result<Option<&Response>, Error> {
        match &self.0 {
            Some((last, response)) if *last == request => Ok(Some(response)),
            Some((last, _)) if request.sequence <= last.sequence => {
                Err(Error::OutOfOrder(format!(
                    "sequence is {}; it must be above {}, unless the request repeats the last one exactly",
                    request.sequence, last.sequence
                )))
            }
            _ => Ok(None),
        }
    }

    pub fn keep(&mut self, request: Numbered, response: Response) {
        self.0 = Some((request, response));
    }
}
