//! The strongest built-in player.
//!
//! **Safety.** The snake keeps to one-way [`lanes`], and is *orderly* (see [`trail`]) whenever it
//! eats: its body is then part of some Hamiltonian cycle, which it could follow to a full board. So
//! it cannot lose an even board, wherever apples fall. Between apples it does not grow, and may take
//! any path that the tail clears in time.
//!
//! **Speed.** A [`search`] finds a cheap path to the apple, by [`weights`] that keep the snake close
//! to itself. The [`planner`] tries detours from it, and waiting for the tail, and keeps the path
//! that is best together with the [`outlook`]: the mean way to wherever the next apple may fall.
//!
//! **Without respawn** the future is known. The snake follows a short [`tour`] and ignores the
//! lanes, as long as a [`walk`] would make it orderly again, so it clears every board. The same
//! walk takes over a snake that another policy has steered.
//!
//! **Odd boards** have no Hamiltonian cycle. With respawn the snake always reaches a length of
//! N² − 1, and gets the last cell only if the last apples fall well. With one apple, no player can
//! do so in more than a third of its games: a chessboard's colours leave no other order of eating.

mod lanes;
mod outlook;
mod planner;
mod search;
mod tour;
mod trail;
mod walk;
mod weights;

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use self::planner::Planner;
use super::sighting::Sighting;
use super::{Agent, Greedy};
use crate::env::Config;
use crate::game::{Board, Heading, Spot, Tile};

thread_local! {
    /// Shared, since there may be an agent for each of thousands of envs.
    static PLANNER: RefCell<Planner> = RefCell::default();
}

/// Clears a board in few steps, and fills an even one without fail.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expert {
    respawn: bool,
    /// The last answer is at the end, after the moves that follow it.
    plan: Vec<Heading>,
    /// The apple that the plan ends on.
    apple: Option<Spot>,
    /// The board that was last asked about, and the one that the answer leads to.
    seen: Option<[Sighting; 2]>,
    /// For snakes that have no way back into the lanes.
    fallback: Greedy,
}

impl Expert {
    pub fn new(config: &Config) -> Self {
        Self {
            respawn: config.respawn,
            plan: Vec::new(),
            apple: None,
            seen: None,
            fallback: Greedy::new(config),
        }
    }

    /// The plan's move, if the board is one that the plan expects.
    fn follow(&mut self, board: &Board) -> Option<Heading> {
        let ([asked, due], now) = (self.seen?, Sighting::of(board));
        if now == due {
            self.plan.pop();
        }
        let next = *self.plan.last()?;
        let holds = now == due || now == asked && board.time() > 0;
        let has_apple = |spot: Spot| board.grid().codes().get(spot.index()) == Some(&Tile::APPLE.0);
        (holds && self.apple.is_none_or(has_apple) && board.ahead(next).is_open()).then_some(next)
    }

    fn replan(&mut self, board: &Board) -> Option<Heading> {
        self.plan.clear();
        PLANNER.with_borrow_mut(|planner| self.plan.extend(planner.plan(board, self.respawn)));
        let grid = board.grid();
        let end = self.plan.iter().rfold(board.head(), |spot, &next| grid.neighbour(spot, next));
        self.apple = Some(end).filter(|&end| grid.tile(end) == Tile::APPLE);
        self.plan.last().copied()
    }
}

impl Agent for Expert {
    fn steer(&mut self, board: &Board) -> Heading {
        let planned = self.follow(board).or_else(|| self.replan(board));
        let heading = planned.unwrap_or_else(|| self.fallback.steer(board));
        self.seen = Some([Sighting::of(board), Sighting::after(board, heading)]);
        heading
    }
}
