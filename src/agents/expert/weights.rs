//! The tuned numbers. Costs are in parts of a [`STEP`].

use super::lanes::{EDGE, Exit, NO_PIVOT};
use super::trail::{Stamp, Trail};

pub const STEP: i32 = 100;

/// What a move costs beyond a step.
pub struct Taste {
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
}

pub struct Weights {
    /// For finding paths.
    pub seek: Taste,
    /// For comparing them.
    pub judge: Taste,
    /// For each move of the mean way to the next apple.
    pub outlook: i32,
    /// How many moves early the outlook takes a pivot to be free.
    pub slack: i32,
    /// For each cell still to go, in the search's estimate.
    pub haste: i32,
}

pub const WEIGHTS: Weights = Weights {
    seek: Taste {
        new_block: 10,
        new_post: 10,
        old_block: 0,
        old_post: 0,
        along_edge: 0,
        to_edge: 0,
        wall: -10,
        body: -10,
        lasting: 0,
    },
    judge: Taste {
        new_block: 10,
        new_post: 10,
        old_block: 0,
        old_post: 0,
        along_edge: 0,
        to_edge: 0,
        wall: -10,
        body: -10,
        lasting: 0,
    },
    outlook: 100,
    slack: 5,
    haste: 100,
};

impl Taste {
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
        let lasting = gone + self.lasting as Stamp;
        let contact = trail.lanes.neighbours(exit.to).map(|node| {
            let entered = trail.entered(node);
            if entered == Stamp::MAX { self.wall } else { i32::from(entered > lasting) * self.body }
        });
        STEP + way + contact.iter().sum::<i32>()
    }
}
