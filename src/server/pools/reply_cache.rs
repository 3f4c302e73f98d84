//! Sequence numbers: a command that comes again gets the same reply, and moves nothing.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{Command, Update};
use crate::env::Error;

/// A numbered command. A hash stands for its content, which may be large.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CommandId {
    sequence: u64,
    content: u64,
}

impl CommandId {
    /// `None` for the sequence 0, which stands for no number.
    pub fn new(sequence: u64, command: Command) -> Option<Self> {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        (sequence != 0).then(|| Self { sequence, content: hasher.hash_one(command) })
    }
}

/// The last numbered command of a pool and its reply, kept in case the reply was lost.
#[derive(Default)]
pub struct ReplyCache(pub Option<(CommandId, Update)>);

impl ReplyCache {
    /// The reply, unless the command is new.
    pub fn find(&self, command: Option<CommandId>) -> Result<Option<Update>, Error> {
        let (Some(command), Some((last, reply))) = (command, &self.0) else { return Ok(None) };
        if command.sequence <= last.sequence && command != *last {
            return Err(Error::OutOfOrder(format!(
                "sequence is {}; it must be above {}, unless the request repeats the last one exactly",
                command.sequence, last.sequence
            )));
        }
        Ok((command == *last).then(|| reply.clone()))
    }
}
