//! A snake on the lanes, whose moves can be tried and taken back.
//!
//! A snake is *orderly* if it is in lane and comes back to a block or a post only by the way that
//! it left. Its blocks then form a tree and so do its posts, and by planar duality they extend to a
//! spanning tree whose outline is a Hamiltonian cycle. So it always has a move that keeps it
//! orderly, even if it never stops growing.

use super::lanes::{Exit, Lanes, NO_PIVOT, Node, Pivot};
use crate::game::{Board, Cell, Tile};

/// A count of the cells that the head has entered. It runs on from board to board, so that nothing
/// has to be cleared.
pub type Stamp = u32;

/// What a move overwrote.
struct Undo {
    entered: Stamp,
    touched: [Stamp; 2],
    gone: Stamp,
    tangle: Stamp,
}

#[derive(Default)]
pub struct Trail {
    pub lanes: Lanes,
    /// When the head was last on each node. Walls are taken for ever.
    entered: Vec<Stamp>,
    /// When the head was last beside each pivot.
    touched: Vec<Stamp>,
    /// The board's head, then the moves tried.
    nodes: Vec<Node>,
    undos: Vec<Undo>,
    /// The way back, which even a snake of one cell cannot take.
    behind: Node,
    /// Everything up to here belongs to earlier boards.
    base: Stamp,
    now: Stamp,
    gone: Stamp,
    /// The snake is orderly once this is gone.
    tangle: Stamp,
}

impl Trail {
    pub fn load(&mut self, board: &Board) {
        self.rewind(0);
        if self.lanes.size() != board.size() || self.now > Stamp::MAX / 2 {
            let lanes = Lanes::new(board.size());
            let taken = |block| if block == NO_PIVOT { Stamp::MAX } else { 0 };
            let entered = lanes.places().iter().map(|place| taken(place.block)).collect();
            let touched = vec![0; lanes.pivot_count()];
            *self = Self { lanes, entered, touched, ..Self::default() };
        }
        (self.base, self.gone, self.tangle) = (self.now, self.now, self.now);
        let grid = board.grid();
        let mut node = self.lanes.node(grid.cell(board.tail()));
        self.stamp(node);
        for spot in board.snake().take(board.length() as usize - 1) {
            let next = self.lanes.neighbours(node)[grid.tile(spot).direction() as usize];
            self.enter(node, next);
            node = next;
        }
        self.behind = self.lanes.neighbours(node)[board.heading().reversed() as usize];
        self.nodes.clear();
        self.nodes.push(node);
    }

    #[inline]
    fn enter(&mut self, from: Node, to: Node) {
        let tangle = self.lanes.exit(from, to).map_or(self.now, |exit| self.obstacle(exit));
        self.tangle = self.tangle.max(tangle);
        self.stamp(to);
    }

    #[inline]
    fn stamp(&mut self, node: Node) {
        let place = self.lanes.place(node);
        self.now += 1;
        self.entered[node as usize] = self.now;
        self.touched[place.block as usize] = self.now;
        self.touched[place.post as usize] = self.now;
    }

    /// Moves the head to a neighbour.
    #[inline]
    pub fn push(&mut self, node: Node, grows: bool) {
        let place = self.lanes.place(node);
        self.undos.push(Undo {
            entered: self.entered(node),
            touched: [self.touched(place.block), self.touched(place.post)],
            gone: self.gone,
            tangle: self.tangle,
        });
        self.enter(self.head(), node);
        self.nodes.push(node);
        self.gone += Stamp::from(!grows);
    }

    /// Takes back all but the first `moves`.
    pub fn rewind(&mut self, moves: usize) {
        for undo in self.undos.drain(moves..).rev() {
            let node = self.nodes.pop().expect("each move has a node");
            let place = self.lanes.place(node);
            self.entered[node as usize] = undo.entered;
            self.touched[place.block as usize] = undo.touched[0];
            self.touched[place.post as usize] = undo.touched[1];
            (self.now, self.gone, self.tangle) = (self.now - 1, undo.gone, undo.tangle);
        }
    }

    /// What must be gone before a snake that took this exit is orderly.
    #[inline]
    pub fn obstacle(&self, exit: &Exit) -> Stamp {
        let touched = self.touched(exit.pivot);
        if touched == self.entered(exit.opposite) { 0 } else { touched }
    }

    /// Whether a node holds an apple of the board that no tried move has eaten.
    #[inline]
    pub fn has_apple(&self, board: &Board, node: Node) -> bool {
        let grid = board.grid();
        self.entered(node) <= self.base && grid.tile(grid.spot(self.cell(node))) == Tile::APPLE
    }

    /// Whether the head may move to this neighbour now.
    #[inline]
    pub fn is_open(&self, node: Node) -> bool {
        let behind = self.nodes.iter().nth_back(1).unwrap_or(&self.behind);
        self.entered(node) <= self.gone && node != *behind
    }

    pub fn is_orderly(&self) -> bool {
        self.tangle <= self.gone
    }

    /// The nodes that the tried moves entered.
    pub fn moves(&self) -> &[Node] {
        &self.nodes[1..]
    }

    /// The board's head, then [`Self::moves`].
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline]
    pub fn head(&self) -> Node {
        self.nodes[self.nodes.len() - 1]
    }

    #[inline]
    pub fn cell(&self, node: Node) -> Cell {
        self.lanes.place(node).cell
    }

    #[inline]
    pub fn entered(&self, node: Node) -> Stamp {
        self.entered[node as usize]
    }

    #[inline]
    pub fn touched(&self, pivot: Pivot) -> Stamp {
        self.touched[pivot as usize]
    }

    /// The stamp of the last cell that the tail left.
    #[inline]
    pub fn gone(&self) -> Stamp {
        self.gone
    }

    #[inline]
    pub fn length(&self) -> u32 {
        self.now - self.gone
    }
}
