use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};

use super::{Budget, Need, Peer, Share};
use crate::env::{ApplesSetting, Error, Settings};

/// An apple's cell in the copies that checking settings, and writing them out again, makes.
const SETTINGS_CELL_BYTES: u64 = 64;
/// The least text that an apple of a board takes.
const BOARD_CELL_TEXT_BYTES: u64 = 4;

const REPLY: Need = Need { thing: "reply", remedy: "ask for less, or read earlier replies" };

/// Memory that a pool has set aside for its replies. It is lent to one request at a time.
pub type ReplyRoom = Arc<Mutex<Share>>;

/// Who sent a request, and the memory that it holds from its first byte until its reply is written.
pub struct RequestContext {
    pub peer: Arc<Peer>,
    /// Lives as long as the call or the stream that brought the request.
    pub(super) call: Arc<()>,
    _counted: Option<Share>,
    from_allowance: Share,
    from_budget: Share,
    from_pool: Option<OwnedMutexGuard<Share>>,
}

/// The bytes of a reply, and what must be kept until they have been written.
pub struct Held<B, T>(pub B, pub T);

impl<B: AsRef<[u8]>, T> AsRef<[u8]> for Held<B, T> {
    fn as_ref(&self) -> &[u8] {
        self.0.as_ref()
    }
}

impl RequestContext {
    pub fn new(peer: Arc<Peer>, call: Arc<()>) -> Self {
        Self {
            _counted: peer.requests.take_one(),
            from_allowance: peer.allowance.empty_share(),
            from_budget: peer.budget.memory.empty_share(),
            from_pool: None,
            peer,
            call,
        }
    }

    /// A context for one part of this request, with no memory of its own yet.
    pub fn part(&self) -> Self {
        Self::new(self.peer.clone(), self.call.clone())
    }

    pub fn budget(&self) -> &Budget {
        &self.peer.budget
    }

    pub fn reserved_bytes(&self) -> u64 {
        self.from_allowance.amount() + self.from_budget.amount()
    }

    /// Reserves this much more, before it is allocated.
    pub fn reserve(&mut self, bytes: u64, need: Need) -> Result<(), Error> {
        if self.from_allowance.grow(bytes, 0) {
            return Ok(());
        }
        self.peer.budget.grow(&mut self.from_budget, bytes, need)
    }

    /// The same for a pool's reply, which borrows the pool's `room` if it fits and nobody else has it.
    pub fn reserve_reply(&mut self, bytes: u64, room: &ReplyRoom) -> Result<(), Error> {
        match room.clone().try_lock_owned().ok().filter(|room| room.amount() >= bytes) {
            Some(room) => self.from_pool = Some(room),
            None => self.reserve(bytes, REPLY)?,
        }
        Ok(())
    }

    /// Reserves what it takes to check these settings, which may list a million apples.
    pub fn reserve_for(&mut self, settings: &Settings) -> Result<(), Error> {
        let in_board =
            settings.board.as_ref().map_or(0, String::len) as u64 / BOARD_CELL_TEXT_BYTES;
        let listed = match &settings.apples {
            Some(ApplesSetting::Cells(cells)) => cells.len() as u64,
            _ => 0,
        };
        self.reserve((in_board + listed) * SETTINGS_CELL_BYTES, Need::REQUEST)
    }
}
