//! What one pool or world holds of the budget.

use std::sync::Arc;

use super::budget::Need;
use super::call::{Call, REPLY};
use super::quota::Share;
use crate::env::{Error, PoolSpec};
use crate::wire::{CELL_BYTES, ChangeRecorder, RESPONSE_MAX_BYTES};

/// Room for the fields around a response's arrays, and for a pool's bookkeeping.
const FRAMING_BYTES: u64 = 2048;
/// An apple in a board's list, which may be four times as long as it needs, and in a kept response.
const APPLE_BYTES: u64 = 4 * CELL_BYTES + CELL_BYTES;

const POOL: Need = Need { thing: "pool", remedy: "lower num_envs or size, or close a pool" };
const APPLES: Need = Need { thing: "request", remedy: "give fewer apples, or close a pool" };

pub struct Footprint {
    _place: Share,
    /// The envs, and what is kept of the last responses.
    resident: Share,
    /// For a response on its way out, so that no neighbour can make a step fail.
    allowance: Arc<Share>,
    arrays: bool,
    response_bytes: u64,
    /// The most apples that each env has had. Empty until one has more than the settings give.
    apples_by_env: Vec<u32>,
}

impl Footprint {
    /// Reserves all that the pool will need, before any of it is allocated.
    pub fn new(spec: &PoolSpec, arrays: bool, call: &Call) -> Result<Self, Error> {
        let _place = call.budget.admit_pool(spec.num_envs)?;
        let response_bytes =
            if arrays { spec.batch_bytes() } else { ChangeRecorder::step_bytes(spec) };
        check_response_bytes(response_bytes, "lower num_envs or size")?;
        let resident_bytes = spec.envs_bytes(arrays) + response_bytes + FRAMING_BYTES;
        let spare = call.spare_allowance(in_flight(response_bytes));
        let allowance_bytes = if spare.is_some() { 0 } else { in_flight(response_bytes) };
        let mut resident = call.budget.reserve(resident_bytes + allowance_bytes, POOL)?;
        let allowance = spare.unwrap_or_else(|| Arc::new(resident.split_off(allowance_bytes)));
        Ok(Self { _place, resident, allowance, arrays, response_bytes, apples_by_env: Vec::new() })
    }

    /// Makes room for these envs to have this many apples each.
    pub fn fit_apples(
        &mut self,
        spec: &PoolSpec,
        apples: impl Iterator<Item = (usize, u32)>,
        call: &Call,
    ) -> Result<(), Error> {
        let usual = spec.config.apples.count();
        let had = |index: usize| self.apples_by_env.get(index).copied().unwrap_or(usual);
        let raised: Vec<_> = apples.filter(|&(index, count)| count > had(index)).collect();
        let more: u64 = raised.iter().map(|&(index, count)| u64::from(count - had(index))).sum();
        if more == 0 {
            return Ok(());
        }
        let response_bytes = self.response_bytes + if self.arrays { 0 } else { more * CELL_BYTES };
        check_response_bytes(response_bytes, "give fewer apples")?;
        let resident_bytes = self.resident.amount() + more * APPLE_BYTES;
        call.budget.raise(&mut self.resident, resident_bytes, APPLES)?;
        self.response_bytes = response_bytes;
        self.apples_by_env.resize(spec.num_envs, usual);
        raised.into_iter().for_each(|(index, count)| self.apples_by_env[index] = count);
        Ok(())
    }

    /// Makes room for a response about every env that may tell of new episodes.
    pub fn cover_batch(&self, call: &Call) -> Result<(), Error> {
        self.cover(self.response_bytes, call)
    }

    pub fn cover(&self, response_bytes: u64, call: &Call) -> Result<(), Error> {
        check_response_bytes(response_bytes, "ask for fewer indices")?;
        call.cover_reply(in_flight(response_bytes), Some(&self.allowance), REPLY)
    }
}

/// The message and its encoding.
fn in_flight(response_bytes: u64) -> u64 {
    2 * response_bytes
}

fn check_response_bytes(bytes: u64, remedy: &str) -> Result<(), Error> {
    if bytes.saturating_add(FRAMING_BYTES) <= RESPONSE_MAX_BYTES as u64 {
        return Ok(());
    }
    let (needed, limit) = (bytes >> 20, RESPONSE_MAX_BYTES >> 20);
    Err(Error::TooLarge(format!(
        "a response could take {needed} MiB, and the limit is {limit} MiB; {remedy}"
    )))
}
