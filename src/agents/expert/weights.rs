//! What moves cost, in parts of a [`STEP`]. The numbers were found by an evolution strategy, on
//! boards with one respawning apple.

use super::lanes::{EDGE, Exit, NO_PIVOT};
use super::trail::{Stamp, Trail};

pub const STEP: i32 = 100;

/// What a move costs beyond a step.
pub struct MoveCosts {
    /// To a block or a post that the snake does not touch.
    pub new_block: i32,
    pub new_post: i32,
    /// Back along the snake's own body.
    pub old_block: i32,
    pub old_post: i32,
    pub along_edge: i32,
    pub to_edge: i32,
    /// For each neighbour that is a wall, or body that will stay for a while.
    pub wall: i32,
    pub body: i32,
    /// How many moves that while is.
    pub lasting: i32,
    /// More for each neighbour in the front half of the body.
    pub front: i32,
    /// For the middle of the board, falling to nothing at the edge.
    pub middle: i32,
    /// A search's estimate for each cell between it and the apple.
    pub to_go: i32,
}

pub struct Weights {
    /// For finding paths.
    pub seek: MoveCosts,
    /// For finding other paths than those.
    pub detour: MoveCosts,
    /// For passing the time.
    pub wait: MoveCosts,
    /// For comparing them.
    pub judge: MoveCosts,
    /// For each move of the mean way to the next apple.
    pub outlook: i32,
    /// How many moves early the outlook takes a pivot to be free.
    pub slack: i32,
}

pub const WEIGHTS: Weights = Weights {
    seek: MoveCosts {
        new_block: 70,
        new_post: 36,
        old_block: -29,
        old_post: -10,
        along_edge: -36,
        to_edge: 287,
        wall: -31,
        body: -54,
        lasting: 26,
        front: 8,
        middle: 47,
        to_go: 121,
    },
    detour: MoveCosts {
        new_block: 25,
        new_post: 58,
        old_block: -18,
        old_post: -15,
        along_edge: 15,
        to_edge: 56,
        wall: -9,
        body: -21,
        lasting: 9,
        front: 0,
        middle: -2,
        to_go: 89,
    },
    wait: MoveCosts {
        new_block: 28,
        new_post: 13,
        old_block: -20,
        old_post: -35,
        along_edge: -7,
        to_edge: 96,
        wall: -50,
        body: -30,
        lasting: 32,
        front: -4,
        middle: -76,
        to_go: 11,
    },
    judge: MoveCosts {
        new_block: 44,
        new_post: 22,
        old_block: 46,
        old_post: -6,
        along_edge: -11,
        to_edge: 386,
        wall: 3,
        body: 2,
        lasting: 2,
        front: -5,
        middle: 47,
        to_go: 0,
    },
    outlook: 123,
    slack: 24,
};

impl MoveCosts {
    /// The cost of an exit, on a path that ends when `gone` is gone.
    #[inline]
    pub fn cost(&self, trail: &Trail, exit: &Exit, gone: Stamp) -> i32 {
        let way = match (exit.pivot, exit.pivot.is_multiple_of(2), trail.touched(exit.pivot) > gone)
        {
            (NO_PIVOT, ..) => self.along_edge,
            (EDGE, _, false) => self.to_edge,
            (_, true, false) => self.new_block,
            (_, false, false) => self.new_post,
            (_, true, true) => self.old_block,
            (_, false, true) => self.old_post,
        };
        let (lasting, front) = (gone + self.lasting as Stamp, gone + trail.length() / 2);
        let (cell, size) = (trail.cell(exit.to), trail.lanes.size());
        let depth = [cell.row, cell.column].map(|line| i32::from((line - 1).min(size - line)));
        let middle = self.middle * (depth[0] + depth[1]) / i32::from(size);
        let contact = trail.lanes.neighbours(exit.to).map(|node| {
            let entered = trail.entered(node);
            if entered == Stamp::MAX {
                self.wall
            } else {
                i32::from(entered > lasting) * self.body + i32::from(entered > front) * self.front
            }
        });
        STEP + way + middle + contact.iter().sum::<i32>()
    }
}
