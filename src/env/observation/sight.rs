//! What the head sees in straight lines, and the nearest apple.
//!
//! Few cells are found fastest in the board's lists, and many by looking around the head. Either
//! way, the work is about the board's side at most.

use crate::game::{Board, Cell, Heading, Spot, Tile};

/// Arrays are by heading.
pub struct Sight {
    head: Cell,
    /// How many cells are open in a straight line.
    pub open_cells: [u16; 4],
    /// How far the first apple in that line is, be it behind the snake or not. `u16::MAX` if none.
    pub apple_at: [u16; 4],
    /// Its distance and spot. Ties go to the first in reading order, since the order of the
    /// board's list is not part of the state.
    nearest: (u16, Spot),
}

impl Sight {
    #[inline(always)]
    pub fn of(board: &Board, head: Cell) -> Self {
        let (grid, size) = (board.grid(), board.size());
        let mut sight = Self {
            head,
            open_cells: [head.row - 1, size - head.column, size - head.row, head.column - 1],
            apple_at: [u16::MAX; 4],
            nearest: (u16::MAX, board.head()),
        };
        if board.length() <= u32::from(size) {
            let body = board.snake().take(board.length() as usize - 1);
            body.for_each(|spot| sight.note_body(grid.cell(spot)));
        } else {
            for spot in sight.first_in_each_line(board, Tile::is_snake).into_iter().flatten() {
                sight.note_body(grid.cell(spot));
            }
        }
        if board.apple_log().len() <= 2 * usize::from(size) || !sight.look_around(board) {
            board.apple_log().iter().for_each(|&spot| sight.note_apple(board, spot));
        }
        sight
    }

    pub fn nearest_apple(&self) -> Option<(u16, Spot)> {
        (self.nearest.0 != u16::MAX).then_some(self.nearest)
    }

    /// The line that a cell is in, if any, and its distance.
    #[inline(always)]
    fn place_of(&self, cell: Cell) -> (Option<usize>, u16) {
        let line = match (cell.row == self.head.row, cell.column == self.head.column) {
            (true, _) if cell.column > self.head.column => Some(Heading::Right),
            (true, _) => Some(Heading::Left),
            (_, true) if cell.row > self.head.row => Some(Heading::Down),
            (_, true) => Some(Heading::Up),
            _ => None,
        };
        (line.map(|line| line as usize), cell.distance(self.head))
    }

    #[inline(always)]
    fn note_body(&mut self, cell: Cell) {
        if let (Some(line), distance) = self.place_of(cell) {
            self.open_cells[line] = self.open_cells[line].min(distance - 1);
        }
    }

    /// The spot need not hold an apple. Its tile is read last, since that may miss the cache.
    #[inline(always)]
    fn note_apple(&mut self, board: &Board, spot: Spot) {
        let (line, distance) = self.place_of(board.grid().cell(spot));
        let matters = line.is_some() | ((distance, spot) < self.nearest);
        if matters && board.grid().tile(spot) == Tile::APPLE {
            self.nearest = self.nearest.min((distance, spot));
            if let Some(line) = line {
                self.apple_at[line] = self.apple_at[line].min(distance);
            }
        }
    }

    fn first_in_each_line(&self, board: &Board, wanted: fn(Tile) -> bool) -> [Option<Spot>; 4] {
        let grid = board.grid();
        Heading::ALL.map(|heading| {
            let next = |&spot: &Spot| Some(grid.neighbour(spot, heading));
            let line = std::iter::successors(next(&board.head()), next);
            line.take(self.open_cells[heading as usize].into())
                .find(|&spot| wanted(grid.tile(spot)))
        })
    }

    /// Searches ever wider rings. False if they grew longer than the list of apples.
    fn look_around(&mut self, board: &Board) -> bool {
        let in_line = self.first_in_each_line(board, |tile| tile == Tile::APPLE);
        in_line.into_iter().flatten().for_each(|spot| self.note_apple(board, spot));
        let (row, column) = (i64::from(self.head.row), i64::from(self.head.column));
        for distance in 1..=(board.apple_log().len() / 2).isqrt() as i64 {
            for down in -distance..=distance {
                for across in [down.abs() - distance, distance - down.abs()] {
                    if let Some(cell) = Cell::on_board(board.size(), row + down, column + across)
                        && board.grid().tile(board.grid().spot(cell)) == Tile::APPLE
                    {
                        self.note_apple(board, board.grid().spot(cell));
                    }
                }
            }
            if i64::from(self.nearest.0) <= distance {
                return true;
            }
        }
        false
    }
}
