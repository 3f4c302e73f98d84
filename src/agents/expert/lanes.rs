//! The one-way lanes of a board.
//!
//! The board is split into 2×2 *blocks*, whose corners are *posts*; the whole edge is one post. A
//! snake in lane always has a block's centre on its right and a post on its left. From each cell it
//! goes either round its block to a new post, or across into a new block.
//!
//! On an odd board the blocks along the top and the left are three cells deep. The corner block
//! then has nine cells and a ring of eight, which passes through either `(1, 1)` or `(2, 2)`.

use crate::game::{Cell, Heading};

/// An index into the lanes' own grid, which has a wall one cell thick at any margin.
pub type Node = u32;
/// A block or a post.
pub type Pivot = u32;

/// Where a missing exit leads.
pub const WALL: Node = 0;
/// What a move along the edge reaches. No snake ever touches it.
pub const NO_PIVOT: Pivot = 0;
pub const EDGE: Pivot = 1;

#[derive(Clone, Copy, Debug, Default)]
pub struct Exit {
    pub to: Node,
    /// The block or post that the move reaches.
    pub pivot: Pivot,
    /// The other node with an exit to `to`: a snake that left `pivot` this way did so from there.
    pub opposite: Node,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub cell: Cell,
    pub block: Pivot,
    pub post: Pivot,
    /// Round the block, and across.
    pub exits: [Exit; 2],
}

#[derive(Default)]
pub struct Lanes {
    size: u16,
    places: Vec<Place>,
}

impl Lanes {
    pub fn new(size: u16) -> Self {
        let cell = Cell { row: 0, column: 0 };
        let wall = Place { cell, block: NO_PIVOT, post: NO_PIVOT, exits: Default::default() };
        let nodes = (usize::from(size) + 2) * (usize::from(size) + 1) + 1;
        let mut lanes = Self { size, places: vec![wall; nodes] };
        let cells = (1..=size).flat_map(|row| (1..=size).map(move |column| Cell { row, column }));
        for cell in cells.clone() {
            let node = lanes.node(cell);
            lanes.places[node as usize] = lanes.lay(cell);
        }
        cells.for_each(|cell| lanes.join(lanes.node(cell)));
        lanes
    }

    /// A place, without what its exits reach.
    fn lay(&self, cell: Cell) -> Place {
        use Heading::{Down, Left, Right, Up};
        let (odd, node) = (self.size % 2, self.node(cell));
        let (side, blocks) = (self.size - odd, u32::from(self.size / 2));
        // From 1 in the even part of the board, and 0 in an odd board's first row and column.
        let (row, column) = (cell.row - odd, cell.column - odd);
        let (round, across) = match (row, column) {
            (0, 0) => (Right, None),
            (1, 0) => (Right, Some(Up)),
            (0, _) => (if column % 2 == 1 { Right } else { Down }, None),
            (_, 0) => (if row % 2 == 1 { Right } else { Up }, None),
            (1, _) if odd == 1 && column % 2 == 1 => (Up, None),
            (_, 1) if odd == 1 && row % 2 == 0 => (Left, None),
            _ => match (row % 2, column % 2) {
                (1, 1) => (Right, (row > 1).then_some(Up)),
                (1, _) => (Down, (column < side).then_some(Right)),
                (_, 0) => (Left, (row < side).then_some(Down)),
                _ => (Up, (column > 1).then_some(Left)),
            },
        };
        let exit = |heading: Option<Heading>| Exit {
            to: heading.map_or(WALL, |heading| self.neighbours(node)[heading as usize]),
            ..Exit::default()
        };
        let pivot =
            |row: u16, column: u16| 2 + 2 * (u32::from(row / 2) * blocks + u32::from(column / 2));
        let inner = (2..side).contains(&row) && (2..side).contains(&column);
        Place {
            cell,
            block: pivot(row.saturating_sub(1), column.saturating_sub(1)),
            post: if inner { pivot(row, column) + 1 } else { EDGE },
            exits: [exit(Some(round)), exit(across)],
        }
    }

    /// Fills in what the exits of a node reach.
    fn join(&mut self, node: Node) {
        let from = *self.place(node);
        for (side, exit) in from.exits.into_iter().enumerate() {
            let to = self.place(exit.to);
            let pivot = if to.block == from.block { to.post } else { to.block };
            if exit.to != WALL && pivot != from.post {
                let leads_there =
                    |&other: &Node| other != node && self.exit(other, exit.to).is_some();
                let opposite = self.neighbours(exit.to).into_iter().find(leads_there);
                self.places[node as usize].exits[side] =
                    Exit { to: exit.to, pivot, opposite: opposite.unwrap_or(WALL) };
            }
        }
    }

    pub fn size(&self) -> u16 {
        self.size
    }

    pub fn places(&self) -> &[Place] {
        &self.places
    }

    pub fn pivot_count(&self) -> usize {
        2 + 2 * usize::from(self.size / 2).pow(2)
    }

    #[inline]
    pub fn place(&self, node: Node) -> &Place {
        &self.places[node as usize]
    }

    #[inline]
    pub fn node(&self, cell: Cell) -> Node {
        u32::from(cell.row) * (u32::from(self.size) + 1) + u32::from(cell.column)
    }

    /// In the order of [`Heading::ALL`].
    #[inline]
    pub fn neighbours(&self, node: Node) -> [Node; 4] {
        let stride = u32::from(self.size) + 1;
        [node - stride, node + 1, node + stride, node - 1]
    }

    /// The exit that joins two neighbours, unless the move is against the lanes.
    #[inline]
    pub fn exit(&self, from: Node, to: Node) -> Option<&Exit> {
        self.place(from).exits.iter().find(|exit| exit.to == to)
    }

    pub fn heading(&self, from: Node, to: Node) -> Heading {
        let quarters = self.neighbours(from).iter().position(|&node| node == to);
        Heading::from_quarters(quarters.expect("a path has no gaps") as u8)
    }
}
