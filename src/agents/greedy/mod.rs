mod flood;

use std::cell::RefCell;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use self::flood::Flood;
use super::Agent;
use super::sighting::Sighting;
use crate::env::Config;
use crate::game::{Board, Heading, Spot, Tile};

/// Moves with the next one last.
type Path = SmallVec<[Heading; 16]>;

/// Takes the shortest safe path to the nearest apple or, without one, the move with the most room.
///
/// A path may cross cells that the tail will have left, but never dawdles to let the tail leave.
/// Nothing after the apple is considered, so a long snake soon traps itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greedy {
    path: Path,
    apple: Spot,
    /// The board that the last answer was for, and the one that it leads to.
    seen: Option<[Sighting; 2]>,
}

thread_local! {
    /// Shared, since there may be an agent for each of thousands of envs.
    static FLOOD: RefCell<Flood> = RefCell::default();
}

impl Greedy {
    pub fn new(_config: &Config) -> Self {
        Self { path: Path::new(), apple: Spot(0), seen: None }
    }

    /// The path's next move, if the board is as the path expects.
    #[inline]
    fn follow(&mut self, board: &Board) -> Option<Heading> {
        let ([asked, due], now) = (self.seen?, Sighting::of(board));
        if now == due {
            self.path.pop();
        }
        let next = *self.path.last()?;
        let holds = (now == due || now == asked && board.time() > 0)
            && board.ahead(next).is_open()
            && board.grid().codes().get(self.apple.index()) == Some(&Tile::APPLE.0);
        holds.then_some(next)
    }

    fn plan(&mut self, board: &Board) -> Heading {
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
        let heading = self.follow(board).unwrap_or_else(|| self.plan(board));
        self.seen = Some([Sighting::of(board), Sighting::after(board, heading)]);
        heading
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
