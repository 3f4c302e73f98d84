use std::cell::RefCell;
use std::cmp::Ordering;

use smallvec::SmallVec;

use super::Agent;
use crate::env::Config;
use crate::game::{Board, Heading, Spot, Tile, Turn};

/// Moves with the next one last.
type Path = SmallVec<[Heading; 16]>;

/// Takes the shortest safe path to the nearest apple or, without one, the move with the most room.
///
/// A path may cross cells that the tail will have left, but never dawdles to let the tail leave.
/// Nothing after the apple is considered, so a long snake soon traps itself.
#[derive(Clone, Debug)]
pub struct Greedy {
    path: Path,
    apple: Spot,
    /// The board on which the path's next move is due.
    due: Stance,
}

/// Enough of a board to tell whether it is the one that a path expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stance {
    time: u64,
    head: Spot,
    length: u32,
    heading: Heading,
}

impl Stance {
    fn of(board: &Board) -> Self {
        let (time, length) = (board.time(), board.length());
        Self { time, head: board.head(), length, heading: board.heading() }
    }

    fn after(self, board: &Board, heading: Heading) -> Self {
        let head = board.grid().neighbour(self.head, heading);
        Self { time: self.time + 1, head, heading, ..self }
    }
}

thread_local! {
    /// Shared, since there may be an agent for each of thousands of envs.
    static FLOOD: RefCell<Flood> = RefCell::default();
}

impl Greedy {
    pub fn new(_config: &Config) -> Self {
        let due = Stance { time: 0, head: Spot(0), length: 0, heading: Heading::START };
        Self { path: Path::new(), apple: Spot(0), due }
    }

    /// The path's next move, if the board is as the path expects.
    #[inline]
    fn follow(&mut self, board: &Board) -> Option<Heading> {
        let stance = Stance::of(board);
        if stance == self.due.after(board, *self.path.last()?) {
            self.path.pop();
            self.due = stance;
        }
        let next = *self.path.last()?;
        let holds = stance == self.due
            && stance.time > 0
            && board.ahead(next).is_open()
            && board.grid().codes().get(self.apple.index()) == Some(&Tile::APPLE.0);
        holds.then_some(next)
    }

    fn plan(&mut self, board: &Board) -> Heading {
        self.due = Stance::of(board);
        let apple = direct_path(board, &mut self.path).or_else(|| {
            self.path.clear();
            FLOOD.with_borrow_mut(|flood| flood.path_to_apple(board, &mut self.path))
        });
        let Some(apple) = apple else {
            return FLOOD.with_borrow_mut(|flood| flood.roomiest(board));
        };
        self.apple = apple;
        self.path[self.path.len() - 1]
    }
}

impl Agent for Greedy {
    #[inline]
    fn steer(&mut self, board: &Board) -> Heading {
        self.follow(board).unwrap_or_else(|| self.plan(board))
    }
}

/// Finds an open path with at most one bend to the closest apple, and gives that apple. No path is
/// shorter, and among few apples this costs the distance where a flood costs its square.
fn direct_path(board: &Board, path: &mut Path) -> Option<Spot> {
    if board.apple_count() > board.size().into() {
        return None;
    }
    let grid = board.grid();
    let head = grid.cell(board.head());
    let (_, apple) = board.apples().map(|spot| (grid.cell(spot).distance(head), spot)).min()?;
    let leg = |from: u16, to: u16, rising: Heading| match from.cmp(&to) {
        Ordering::Less => (rising, to - from),
        _ => (rising.reversed(), from - to),
    };
    let goal = grid.cell(apple);
    let across = leg(head.column, goal.column, Heading::Right);
    let down = leg(head.row, goal.row, Heading::Down);
    let is_open = |legs: &[(Heading, u16); 2]| {
        path.clear();
        for &(heading, moves) in legs.iter().rev() {
            path.extend(std::iter::repeat_n(heading, moves.into()));
        }
        let mut spot = board.head();
        path.last() != Some(&board.heading().reversed())
            && path.iter().rev().all(|&heading| {
                spot = grid.neighbour(spot, heading);
                grid.tile(spot).is_open()
            })
    };
    [[across, down], [down, across]].iter().any(is_open).then_some(apple)
}

/// A breadth-first search. Its marks are stamped, so that it costs only what it visits.
#[derive(Default)]
struct Flood {
    /// `stamp` on a spot that was reached, and one less on a spot that the tail has left.
    marks: Vec<u32>,
    stamp: u32,
    arrivals: Vec<Heading>,
    reached: Vec<Spot>,
}

impl Flood {
    fn path_to_apple(&mut self, board: &Board, path: &mut Path) -> Option<Spot> {
        if board.apple_count() == 0 {
            return None;
        }
        let grid = board.grid();
        let firsts = Turn::ALL.map(|turn| board.heading().turned(turn));
        let apple = self.spread(board, &firsts, |spot, _| grid.tile(spot) == Tile::APPLE)?;
        let mut spot = apple;
        while spot != board.head() {
            path.push(self.arrivals[spot]);
            spot = grid.neighbour(spot, self.arrivals[spot].reversed());
        }
        Some(apple)
    }

    fn roomiest(&mut self, board: &Board) -> Heading {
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
        self.marks[board.head()] = self.stamp;
        let enter = |flood: &mut Self, from: Spot, heading: Heading| {
            let spot = grid.neighbour(from, heading);
            let mark = flood.marks[spot];
            if mark == flood.stamp || !(grid.tile(spot).is_open() || mark == flood.stamp - 1) {
                return None;
            }
            (flood.marks[spot], flood.arrivals[spot]) = (flood.stamp, heading);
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
                self.marks[left] = self.stamp - 1;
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
