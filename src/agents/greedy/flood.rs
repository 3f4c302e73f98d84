use super::Path;
use crate::game::{Board, Heading, Spot, Tile, Turn};

/// A breadth-first search. Its marks are stamped, so that it costs only what it visits.
#[derive(Default)]
pub struct Flood {
    /// `stamp` on a spot that was reached, and one less on a spot that the tail has left.
    marks: Vec<u32>,
    stamp: u32,
    arrivals: Vec<Heading>,
    reached: Vec<Spot>,
}

impl Flood {
    pub fn path_to_apple(&mut self, board: &Board, path: &mut Path) -> Option<Spot> {
        if board.apple_count() == 0 {
            return None;
        }
        let grid = board.grid();
        let firsts = Turn::ALL.map(|turn| board.heading().turned(turn));
        let apple = self.spread(board, &firsts, |spot, _| grid.tile(spot) == Tile::APPLE)?;
        let mut spot = apple;
        while spot != board.head() {
            path.push(self.arrivals[spot.index()]);
            spot = grid.neighbour(spot, self.arrivals[spot.index()].reversed());
        }
        Some(apple)
    }

    pub fn roomiest(&mut self, board: &Board) -> Heading {
        // With nothing to eat the snake stays as it is, and need not survey a whole board.
        let enough = if board.apple_count() == 0 { 4 * board.length() } else { u32::MAX };
        let mut best = (0, board.heading());
        for heading in Turn::ALL.map(|turn| board.heading().turned(turn)) {
            self.spread(board, &[heading], |_, room| room >= enough as usize);
            if self.reached.len() > best.0 {
                best = (self.reached.len(), heading);
            }
        }
        best.1
    }

    /// Spreads from the head, by way of `firsts`, until a spot and the count so far are `enough`.
    fn spread(
        &mut self,
        board: &Board,
        firsts: &[Heading],
        enough: impl Fn(Spot, usize) -> bool,
    ) -> Option<Spot> {
        let grid = board.grid();
        self.restart(grid.codes().len());
        self.marks[board.head().index()] = self.stamp;
        let enter = |flood: &mut Self, from: Spot, heading: Heading| {
            let spot = grid.neighbour(from, heading);
            let mark = flood.marks[spot.index()];
            if mark == flood.stamp || !(grid.tile(spot).is_open() || mark == flood.stamp - 1) {
                return None;
            }
            (flood.marks[spot.index()], flood.arrivals[spot.index()]) = (flood.stamp, heading);
            flood.reached.push(spot);
            enough(spot, flood.reached.len()).then_some(spot)
        };
        if let Some(found) = firsts.iter().find_map(|&first| enter(self, board.head(), first)) {
            return Some(found);
        }
        let mut body = board.snake().take(board.length() as usize - 1);
        let mut done = 0;
        while done < self.reached.len() {
            // The tail leaves after the head has moved, so its cell opens for the second move.
            if let Some(left) = body.next() {
                self.marks[left.index()] = self.stamp - 1;
            }
            for index in std::mem::replace(&mut done, self.reached.len())..done {
                let from = self.reached[index];
                for heading in Heading::ALL {
                    if let Some(found) = enter(self, from, heading) {
                        return Some(found);
                    }
                }
            }
        }
        None
    }

    fn restart(&mut self, spots: usize) {
        if self.marks.len() < spots || self.stamp > u32::MAX - 2 {
            (self.marks, self.stamp) = (vec![0; spots], 0);
            self.arrivals.resize(spots, Heading::START);
        }
        self.stamp += 2;
        self.reached.clear();
    }
}
