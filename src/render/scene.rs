use crate::game::{Board, Cell, Ending, Heading, Spot, Tile};

/// A cell, or a part of the wall, which takes up rows and columns 0 and N + 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub row: u16,
    pub column: u16,
}

/// One moment of a game.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    pub board: &'a Board,
    pub ending: Ending,
}

impl Scene<'_> {
    /// The places along one side, walls included.
    pub fn side(self) -> u16 {
        self.board.size() + 2
    }

    /// The place of a spot that is not a wall.
    #[inline]
    pub fn place(self, spot: Spot) -> Place {
        let Cell { row, column } = self.board.grid().cell(spot);
        Place { row, column }
    }

    /// What the fatal move ran into.
    pub fn crash(self) -> Option<Place> {
        self.ending.is_crash().then(|| {
            let Place { row, column } = self.place(self.board.head());
            let (down, right) = self.board.heading().shift();
            Place { row: row.wrapping_add_signed(down), column: column.wrapping_add_signed(right) }
        })
    }

    /// The codes of the tiles in one row of places.
    pub(super) fn codes(&self, row: u16) -> &[u8] {
        let grid = self.board.grid();
        let corner = grid.origin().index() - grid.stride() - 1;
        &grid.codes()[corner + usize::from(row) * grid.stride()..][..self.side().into()]
    }

    pub(super) fn tile(self, place: Place) -> Tile {
        Tile(self.codes(place.row)[usize::from(place.column)])
    }

    /// The direction in which the snake came into this place, unless it is the tail or no snake.
    pub(super) fn entry(self, place: Place) -> Option<Heading> {
        let (grid, spot) = (self.board.grid(), self.spot(place)?);
        Heading::ALL
            .into_iter()
            .find(|&way| grid.tile(grid.neighbour(spot, way.reversed())) == Tile::body(way))
    }

    fn spot(self, place: Place) -> Option<Spot> {
        let cell = Cell::on_board(self.board.size(), place.row.into(), place.column.into())?;
        Some(self.board.grid().spot(cell))
    }
}
