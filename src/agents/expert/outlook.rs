//! How far away the next apple will be.

use super::lanes::Node;
use super::trail::Trail;
use super::weights::WEIGHTS;
use crate::game::Board;

#[derive(Default)]
pub struct Outlook {
    seen: Vec<bool>,
    queue: Vec<Node>,
}

impl Outlook {
    /// The moves in lane to each free cell, added up, with the tail leaving as the head goes. No
    /// cell counts as further than an apple that is already there. Stops early beyond `limit`.
    pub fn total_moves(&mut self, trail: &Trail, board: &Board, limit: i64) -> i64 {
        let places = trail.lanes.places();
        self.seen.clear();
        self.seen.resize(places.len(), false);
        self.queue.resize(places.len(), 0);
        self.queue[0] = trail.head();
        let mut unreached = i64::from(board.size()).pow(2) - i64::from(trail.length());
        let (mut total, mut gone, mut layer) = (0, trail.gone(), 0..1);
        while unreached > 0 && total <= limit && !layer.is_empty() {
            total += unreached;
            let (mut end, untouched) = (layer.end, gone + WEIGHTS.slack as u32);
            for index in layer.clone() {
                for exit in &places[self.queue[index] as usize].exits {
                    // Without branches, which would be mispredicted half of the time.
                    let (entered, seen) =
                        (trail.entered(exit.to), &mut self.seen[exit.to as usize]);
                    let is_new = !*seen & (entered <= gone) & (trail.obstacle(exit) <= untouched);
                    *seen |= is_new;
                    self.queue[end] = exit.to;
                    end += usize::from(is_new);
                    unreached -= i64::from(is_new & (entered <= trail.gone()));
                }
            }
            (layer, gone) = (layer.end..end, gone + 1);
            let has_apple = |&node| trail.has_apple(board, node);
            if board.apple_count() > 1 && self.queue[layer.clone()].iter().any(has_apple) {
                return total;
            }
        }
        total + unreached * unreached / 2
    }
}
