//! Walks that need no search.

use super::lanes::Node;
use super::trail::Trail;
use super::weights::MoveCosts;
use crate::game::{Board, Cell};

/// Takes an orderly snake to an apple without counting on the tail. Such a walk can end only when
/// it has entered every free cell, so it cannot fail while there is a cycle to follow.
pub fn to_apple(trail: &mut Trail, board: &Board, goal: Option<Cell>) -> bool {
    loop {
        let exits = trail.lanes.place(trail.head()).exits.into_iter();
        let orderly =
            exits.filter(|exit| trail.is_open(exit.to) && trail.obstacle(exit) <= trail.gone());
        let Some((misses, _, node)) = orderly
            .map(|exit| {
                let to_go = goal.map(|goal| goal.distance(trail.cell(exit.to)));
                (!trail.has_apple(board, exit.to), to_go, exit.to)
            })
            .min()
        else {
            return false;
        };
        trail.push(node, true);
        if !misses {
            return true;
        }
    }
}

/// Moves a snake, in lane where it can, until it is orderly or has eaten `apples`, the last ones.
pub fn to_order(trail: &mut Trail, board: &Board, mut apples: u32) -> bool {
    for _ in 0..3 * trail.length() + 8 {
        if trail.is_orderly() || apples == 0 {
            return true;
        }
        let Some(node) = tidiest_move(trail) else { return false };
        let eats = trail.has_apple(board, node);
        apples -= u32::from(eats);
        trail.push(node, eats);
    }
    false
}

/// The open neighbour that leaves the least to untangle, and is no dead end if that can be helped.
pub fn tidiest_move(trail: &Trail) -> Option<Node> {
    let (lanes, head) = (&trail.lanes, trail.head());
    lanes.neighbours(head).into_iter().filter(|&node| trail.is_open(node)).min_by_key(|&node| {
        let is_taken = |&next: &Node| trail.entered(next) > trail.gone() + 1;
        let tangle = lanes.exit(head, node).map_or(u32::MAX, |exit| trail.obstacle(exit));
        (lanes.neighbours(node).iter().all(is_taken), tangle.max(trail.gone()))
    })
}

/// The cheapest move that keeps a snake orderly.
pub fn cheapest_move(trail: &Trail, costs: &MoveCosts, goal: Option<Cell>) -> Option<Node> {
    let exits = trail.lanes.place(trail.head()).exits.iter();
    let orderly =
        exits.filter(|exit| trail.is_open(exit.to) && trail.obstacle(exit) <= trail.gone());
    let cheapest = orderly.min_by_key(|exit| {
        let to_go = goal.map_or(0, |goal| goal.distance(trail.cell(exit.to)));
        costs.cost(trail, exit, trail.gone()) + costs.to_go * i32::from(to_go)
    });
    cheapest.map(|exit| exit.to)
}
