//! The cheapest path to an apple. It may use cells that the tail will have left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::lanes::{EDGE, Exit, Node, Pivot, WALL};
use super::trail::{Stamp, Trail};
use super::weights::{MoveCosts, STEP};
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
    pub costs: &'a MoveCosts,
    /// The apple to aim at. The search ends at the first apple that it meets in any case.
    pub goal: Option<Cell>,
    /// A node that the first move must not enter.
    pub barred: Node,
    /// How many moves to count on at least, so that a path may touch body that is gone by then.
    pub horizon: u32,
    pub moves_max: u32,
}

/// The cheapest known path to a node.
#[derive(Clone, Copy, Default)]
struct Label {
    search: u32,
    /// [`SETTLED`] once no path can be cheaper.
    cost: i32,
    moves: u32,
    from: Node,
    /// The path's last node on the edge, which may lie too far back to look for.
    on_edge: Node,
}

const SETTLED: i32 = i32::MIN;

#[derive(Default)]
pub struct Search {
    labels: Vec<Label>,
    /// For each pivot, the last search that came to it and the fewest moves in which it did.
    visits: Vec<(u32, u32)>,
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
        let (head, pace) = (trail.head(), u32::from(query.way != Way::Growing));
        let to_go = |node| query.goal.map_or(0, |goal| u32::from(goal.distance(trail.cell(node))));
        self.restart(trail);
        while let Some(Reverse(key)) = self.queue.pop() {
            let from = key as Node;
            let label = self.labels[from as usize];
            if label.cost == SETTLED {
                continue;
            }
            if trail.has_apple(query.board, from) {
                return Some(from);
            }
            let (cost_here, label) = (label.cost, self.settle(trail, from));
            let is_open = |to| {
                let is_allowed = from != head || trail.is_open(to) && to != query.barred;
                trail.entered(to) <= trail.gone() + pace * label.moves && is_allowed
            };
            let step =
                |cost| Label { cost: cost + cost_here, moves: label.moves + 1, from, ..label };
            if query.way == Way::Free {
                for to in trail.lanes.neighbours(from).into_iter().filter(|&to| is_open(to)) {
                    // The extra part breaks ties towards the apple.
                    self.offer(to, step(STEP), (STEP + 1) * to_go(to) as i32);
                }
                continue;
            }
            for exit in &trail.lanes.place(from).exits {
                let old = &self.labels[exit.to as usize];
                if !is_open(exit.to) || old.search == self.count && old.cost == SETTLED {
                    continue;
                }
                let to_go = to_go(exit.to);
                let at_end = trail.gone() + pace * (label.moves + to_go).max(query.horizon);
                if label.moves + to_go < query.moves_max
                    && self.obstacle(trail, from, exit) <= at_end
                {
                    let cost = query.costs.cost(trail, exit, at_end).max(1);
                    self.offer(exit.to, step(cost), query.costs.to_go * to_go as i32);
                }
            }
        }
        None
    }

    fn restart(&mut self, trail: &Trail) {
        let nodes = trail.lanes.places().len();
        if self.labels.len() < nodes || self.count == u32::MAX {
            self.labels = vec![Label::default(); nodes];
            (self.visits, self.count) = (vec![(0, 0); trail.lanes.pivot_count()], 0);
        }
        self.count += 1;
        self.queue.clear();
        self.offer(trail.head(), Label { search: self.count, ..Label::default() }, 0);
    }

    #[inline]
    fn offer(&mut self, node: Node, label: Label, cost_to_go: i32) {
        let old = &mut self.labels[node as usize];
        if old.search != self.count || label.cost < old.cost {
            *old = label;
            self.queue.push(Reverse(((label.cost + cost_to_go) as u64) << 32 | u64::from(node)));
        }
    }

    #[inline]
    fn settle(&mut self, trail: &Trail, node: Node) -> Label {
        let (label, place) = (&mut self.labels[node as usize], trail.lanes.place(node));
        label.cost = SETTLED;
        if place.post == EDGE {
            label.on_edge = node;
        }
        for pivot in [place.block, place.post] {
            let visit = &mut self.visits[pivot as usize];
            let fewest = if visit.0 == self.count { visit.1 } else { u32::MAX };
            *visit = (self.count, fewest.min(label.moves));
        }
        *label
    }

    /// [`Trail::obstacle`], for a snake that has also taken the path to `from`.
    #[inline]
    fn obstacle(&self, trail: &Trail, from: Node, exit: &Exit) -> Stamp {
        match self.last_touch(trail, from, exit.pivot) {
            WALL => trail.obstacle(exit),
            node if node == exit.opposite => 0,
            node => trail.gone() + trail.length() + self.labels[node as usize].moves,
        }
    }

    /// The last node beside a pivot on the path to `node`, or else [`WALL`].
    #[inline]
    fn last_touch(&self, trail: &Trail, mut node: Node, pivot: Pivot) -> Node {
        let (search, fewest) = self.visits[pivot as usize];
        if pivot == EDGE {
            return self.labels[node as usize].on_edge;
        }
        while search == self.count && node != WALL && self.labels[node as usize].moves >= fewest {
            let place = trail.lanes.place(node);
            if place.block == pivot || place.post == pivot {
                return node;
            }
            node = self.labels[node as usize].from;
        }
        WALL
    }
}
