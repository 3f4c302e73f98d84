//! What one pool holds of the budget.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::{NewPool, Output};
use crate::env::changes::{CELL_BYTES, ChangeRecorder};
use crate::env::{Error, PoolSpec, snapshot};
use crate::server::limits::{Budget, Need, ReplyRoom, RequestContext, Share};

/// No protocol carries a much larger message.
const REPLY_MAX_BYTES: u64 = 1 << 30;
/// Room for the fields around a message's arrays, and for a pool's bookkeeping.
const FRAMING_BYTES: u64 = 2048;
/// An apple in a board's list, which may be four times as long as it needs, in a kept reply, and in
/// a curriculum.
const APPLE_BYTES: u64 = 4 * CELL_BYTES + 2 * CELL_BYTES;
/// A reply is held as itself and encoded.
const REPLY_COPIES: u64 = 2;

const POOL: Need = Need { thing: "pool", remedy: "lower num_envs or size, or close a pool" };
const APPLES: Need = Need { thing: "request", remedy: "give fewer apples, or close a pool" };

pub struct PoolMemory {
    /// The envs, and the last reply.
    resident: Share,
    /// Set aside, so that no neighbour can make a step fail.
    reply_room: ReplyRoom,
    output: Output,
    /// The most that a reply about every env takes.
    reply_bytes: u64,
    /// The most apples that each env has had. Empty until one has more than the settings give.
    apples_by_env: Vec<u32>,
}

impl PoolMemory {
    /// Reserves all that the pool will need, before any of it is allocated.
    pub fn new(spec: &PoolSpec, new: &NewPool, budget: &Budget) -> Result<Self, Error> {
        let NewPool { output, recoverable, .. } = *new;
        let step_bytes = spec.num_envs as u64 + FRAMING_BYTES;
        budget.check_request_bytes(step_bytes, "a step of this pool", "lower num_envs")?;
        if recoverable {
            // A client that saves in parts makes each up to twice as large as the settings.
            let apples_bytes = CELL_BYTES * u64::from(spec.config.apples.count());
            let bytes = 2 * snapshot::bytes(spec, std::iter::empty()) + apples_bytes;
            check_restorable(bytes, 1, "give fewer apples", budget)?;
        }
        let reply_bytes = match output {
            Output::Arrays => spec.batch_bytes(),
            Output::Changes => ChangeRecorder::step_bytes(spec),
        };
        check_reply_bytes(reply_bytes, "lower num_envs or size")?;
        let envs_bytes = spec.envs_bytes(output == Output::Arrays) + FRAMING_BYTES;
        let mut resident = budget.reserve(envs_bytes + (1 + REPLY_COPIES) * reply_bytes, POOL)?;
        let reply_room = Arc::new(resident.split_off(REPLY_COPIES * reply_bytes).into());
        Ok(Self { resident, reply_room, output, reply_bytes, apples_by_env: Vec::new() })
    }

    pub fn bytes(&self) -> u64 {
        self.resident.amount() + REPLY_COPIES * self.reply_bytes
    }

    /// Makes room for these envs to have this many apples each.
    pub fn fit_apples(
        &mut self,
        spec: &PoolSpec,
        apples: impl Iterator<Item = (usize, u32)>,
        budget: &Budget,
    ) -> Result<(), Error> {
        let usual = spec.config.apples.count();
        let had = |index: usize| self.apples_by_env.get(index).copied().unwrap_or(usual);
        let raised: Vec<_> = apples.filter(|&(index, count)| count > had(index)).collect();
        let more: u64 = raised.iter().map(|&(index, count)| u64::from(count - had(index))).sum();
        if more == 0 {
            return Ok(());
        }
        let listed = if self.output == Output::Changes { more } else { 0 };
        let reply_bytes = self.reply_bytes + listed * CELL_BYTES;
        check_reply_bytes(reply_bytes, "give fewer apples")?;
        let room = Arc::get_mut(&mut self.reply_room).map(Mutex::get_mut);
        // A room that is on loan cannot grow, so a whole new one takes its place.
        let is_replaced = listed > 0 && room.is_none();
        let room_bytes = REPLY_COPIES * if is_replaced { reply_bytes } else { listed * CELL_BYTES };
        budget.grow(&mut self.resident, more * APPLE_BYTES + room_bytes, APPLES)?;
        let added = self.resident.split_off(room_bytes);
        if let Some(room) = room {
            room.absorb(added);
        } else if is_replaced {
            self.reply_room = Arc::new(added.into());
        }
        self.reply_bytes = reply_bytes;
        self.apples_by_env.resize(spec.num_envs, usual);
        raised.into_iter().for_each(|(index, count)| self.apples_by_env[index] = count);
        Ok(())
    }

    /// Reserves a reply about every env.
    pub fn reserve_update(&self, context: &mut RequestContext) -> Result<(), Error> {
        self.reserve_reply(self.reply_bytes, context)
    }

    pub fn reserve_reply(&self, bytes: u64, context: &mut RequestContext) -> Result<(), Error> {
        check_reply_bytes(bytes, "ask for fewer indices")?;
        context.reserve_reply(REPLY_COPIES * bytes, &self.reply_room)
    }
}

/// Checks that a snapshot of this size could come back in a request, with its indices.
pub fn check_restorable(
    bytes: u64,
    envs: usize,
    remedy: &str,
    budget: &Budget,
) -> Result<(), Error> {
    let bytes = bytes + (envs * size_of::<u32>()) as u64 + FRAMING_BYTES;
    budget.check_request_bytes(bytes, "restoring these envs", remedy)
}

fn check_reply_bytes(bytes: u64, remedy: &str) -> Result<(), Error> {
    if bytes.saturating_add(FRAMING_BYTES) <= REPLY_MAX_BYTES {
        return Ok(());
    }
    let (needed, limit) = (bytes >> 20, REPLY_MAX_BYTES >> 20);
    Err(Error::TooLarge(format!(
        "a response could take {needed} MiB, and the limit is {limit} MiB; {remedy}"
    )))
}
