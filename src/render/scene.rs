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
        matches!(self.ending, Ending::Wall | Ending::Body).then(|| {
            let Place { row, column } = self.place(self.board.head());
            match self.board.heading() {
                Heading::Up => Place { row: row - 1, column },
                Heading::Right => Place { row, column: column + 1 },
                Heading::Down => Place { row: row + 1, column },
                Heading::Left => Place { row, column: column - 1 },
            }
        })
    }

    pub(super) fn tile(self, place: Place) -> Tile {
        self.spot(place).map_or(Tile::WALL, |spot| self.board.grid().tile(spot))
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
