use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::SeedableRng;
use serde::{Deserialize, Serialize};

use super::Agent;
use crate::env::{Actions, below};
use crate::game::{Board, Heading};

/// Keeps this stream apart from that of the level with the same number.
const STREAM: u64 = u64::from_be_bytes(*b"an agent");

/// Takes each action with the same chance, as `action_space.sample()` does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Random {
    actions: Actions,
    rng: SplitMix64,
}

impl Random {
    pub fn new(actions: Actions) -> Self {
        Self { actions, rng: SplitMix64::seed_from_u64(STREAM) }
    }
}

impl Agent for Random {
    #[inline]
    fn seed(&mut self, seed: u64) {
        self.rng = SplitMix64::seed_from_u64(seed ^ STREAM);
    }

    #[inline(always)]
    fn steer(&mut self, board: &Board) -> Heading {
        let action = below(&mut self.rng, self.actions.count() as u64);
        self.actions.steer(board.heading(), action as u8)
    }
}
