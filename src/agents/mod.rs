//! Built-in players and the solver. They read a board, and never an env's random streams.

mod advisor;
mod cycle;
mod expert;
mod greedy;
mod kind;
mod random;
mod sighting;
pub mod solver;
mod tracked;

pub use cycle::Cycle;
pub use expert::Expert;
pub use greedy::Greedy;
pub use kind::{AgentKind, AnyAgent};
pub use random::Random;
pub use tracked::TrackedPool;

use crate::game::{Board, Heading};

/// A player of one env.
///
/// It may be shown any running board of its size at any time, and always answers with a heading
/// other than the way back. It may remember a plan, but the same boards in the same order get the
/// same answers, and whatever came before a board at time 0 makes no difference.
pub trait Agent {
    /// Called before each episode. Only an agent that draws random numbers needs it.
    fn seed(&mut self, _seed: u64) {}

    fn steer(&mut self, board: &Board) -> Heading;
}
