//! The strongest built-in player.

mod lanes;
mod outlook;
mod planner;
mod search;
mod tour;
mod trail;
mod walk;
mod weights;

use std::cell::RefCell;

use self::planner::Planner;
use super::sighting::Sighting;
use super::{Agent, Greedy};
use crate::env::Config;
use crate::game::{Board, Heading};

thread_local! {
    /// Shared, since there may be an agent for each of thousands of envs.
    static PLANNER: RefCell<Planner> = RefCell::default();
}

/// Clears a board in few steps, and fills an even one without fail.
#[derive(Clone, Debug)]
pub struct Expert {
    respawn: bool,
    /// The last answer is at the end, after the moves that follow it.
    plan: Vec<Heading>,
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
        (holds && board.ahead(next).is_open()).then_some(next)
    }

    fn replan(&mut self, board: &Board) -> Option<Heading> {
        self.plan.clear();
        PLANNER.with_borrow_mut(|planner| self.plan.extend(planner.plan(board, self.respawn)));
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
