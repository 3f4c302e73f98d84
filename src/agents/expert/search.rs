//! The cheapest path to an apple. It may use cells that the tail will have left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::lanes::{EDGE, Node, WALL};
use super::trail::{Stamp, Trail};
use super::weights::{STEP, WEIGHTS};
use crate::game::{Board, Cell};

/// Which paths a search may take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// In lane, so that the snake is orderly when it eats.
    Lanes,
    /// In lane, as if the snake grew with every move. Apples that fall later cannot spoil these.
    Growing,
    /// In any direction.
    Free,
}

#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub board: &'a Board,
    pub way: Way,
    /// The apple to aim at. The search ends at the first apple that it meets in any case.
    pub goal: Option<Cell>,
    /// A node that the first move must not enter.
    pub barred: Node,
    /// How many moves the path is expected to take at least.
    pub horizon: u32,
}

#[derive(Clone, Copy, Default)]
struct Label {
    search: u32,
    cost: i32,
    moves: u32,
    from: Node,
    /// When the path was last on the edge: the one pivot that a cheapest path may well meet twice.
    on_edge: Stamp,
}

#[derive(Default)]
pub struct Search {
    labels: Vec<Label>,
    count: u32,
    queue: BinaryHeap<Reverse<u64>>,
    path: Vec<Node>,
}

impl Search {
    /// Moves the snake to an apple, if a path is found. The path cannot crash, but the caller must
    /// check that it ends orderly.
    pub fn extend(&mut self, trail: &mut Trail, query: Query) -> bool {
        let Some(apple) = self.find(trail, query) else { return false };
        let (mut node, head) = (apple, trail.head());
        while node != head {
            self.path.push(node);
            node = self.labels[node as usize].from;
        }
        for node in self.path.drain(..).rev() {
            trail.push(node, node == apple || query.way == Way::Growing);
        }
        true
    }

    fn find(&mut self, trail: &Trail, query: Query) -> Option<Node> {
        if self.labels.len() < trail.lanes.places().len() || self.count == u32::MAX {
            (self.labels, self.count) = (vec![Label::default(); trail.lanes.places().len()], 0);
        }
        self.count += 1;
        self.queue.clear();
        let (head, pace) = (trail.head(), u32::from(query.way != Way::Growing));
        let to_go = |node| query.goal.map_or(0, |goal| u32::from(goal.distance(trail.cell(node))));
        // An estimate that is too high keeps a search of a large board narrow.
        let haste = if query.way == Way::Free {
            STEP + 1
        } else if trail.lanes.size() > 64 {
            2 * STEP
        } else {
            WEIGHTS.haste
        };
        self.labels[head as usize] = Label { search: self.count, from: WALL, ..Label::default() };
        self.queue.push(Reverse(head.into()));
        while let Some(Reverse(key)) = self.queue.pop() {
            let from = key as Node;
            let label = self.labels[from as usize];
            if label.cost == i32::MIN {
                continue;
            }
            if trail.has_apple(query.board, from) {
                return Some(from);
            }
            self.labels[from as usize].cost = i32::MIN;
            let gone = trail.gone() + pace * label.moves;
            let is_open = |to| {
                trail.entered(to) <= gone
                    && (from != head || trail.is_open(to) && to != query.barred)
            };
            let mut offer = |to: Node, cost: i32, to_go: u32| {
                let (old, cost) = (&mut self.labels[to as usize], label.cost + cost);
                if old.search != self.count || cost < old.cost {
                    let moves = label.moves + 1;
                    let now = trail.gone() + trail.length() + moves;
                    let on_edge =
                        if trail.lanes.place(to).post == EDGE { now } else { label.on_edge };
                    *old = Label { search: self.count, cost, moves, from, on_edge };
                    let estimate = cost + haste * to_go as i32;
                    self.queue.push(Reverse((estimate as u64) << 32 | u64::from(to)));
                }
            };
            if query.way == Way::Free {
                for to in trail.lanes.neighbours(from).into_iter().filter(|&to| is_open(to)) {
                    offer(to, STEP, to_go(to));
                }
                continue;
            }
            for exit in trail.lanes.place(from).exits.iter().filter(|exit| is_open(exit.to)) {
                let to_go = to_go(exit.to);
                let at_end = trail.gone() + pace * (label.moves + to_go).max(query.horizon);
                let own = if exit.pivot == EDGE { label.on_edge } else { 0 };
                if trail.obstacle(exit).max(own) <= at_end {
                    offer(exit.to, WEIGHTS.seek.cost(trail, exit, at_end).max(1), to_go);
                }
            }
        }
        None
    }
}
