//! The proof: a depth-first search of real games, deepened one step at a time.

use std::collections::HashMap;

use super::clock::{Clock, Stop};
use super::orders::{self, Orders};
use super::tree::{Tree, members};
use super::{Solution, distance};
use crate::game::{Board, Heading, Layout, Tile, Turn};

/// A set of apples is one `u64`.
pub const APPLES_MAX: usize = 64;
const MOVES_PER_EFFORT: usize = 4096;
const SETS_PER_EFFORT: usize = 1024;
/// A table with this many entries is emptied. It would double at the next.
const ENTRIES_MAX: usize = 7 << 17;

/// All that the rest of a game depends on: the apples left, the head, and the moves that laid the
/// body, two bits each.
type Position = (u64, u32, [u64; 2]);

/// A position on the path that is being tried.
struct Fork {
    trail: u128,
    position: Position,
    /// The moves that may still fit, the most promising last.
    untried: smallvec::SmallVec<[(u32, Heading, u64); 3]>,
}

pub struct Exact<'a> {
    layout: &'a Layout,
    orders: Option<Orders>,
    tree: Tree,
    spans: HashMap<u64, i64>,
    /// Positions that cannot be cleared in this many steps.
    refuted: HashMap<Position, u32>,
    board: Board,
    moves: Vec<Heading>,
    /// One more than `moves`, or none between searches.
    forks: Vec<Fork>,
    /// The steps within which this search must clear the board.
    depth: u32,
}

impl<'a> Exact<'a> {
    pub fn new(layout: &'a Layout, tree: Tree) -> Self {
        Self {
            layout,
            orders: None,
            tree,
            spans: HashMap::new(),
            refuted: HashMap::new(),
            board: Board::from(layout),
            moves: Vec::new(),
            forks: Vec::new(),
            depth: 0,
        }
    }

    /// Goes on looking for a script as short as the lower bound, which rises if there is none.
    pub fn deepen(
        &mut self,
        best: &mut Solution,
        effort: usize,
        clock: &mut Clock,
    ) -> Result<(), Stop> {
        // The table is the better bound, but most boards are proved before it would be ready.
        let apples = &self.tree.apples;
        let due =
            apples.len() <= orders::APPLES_MAX && 1 << apples.len() <= effort * SETS_PER_EFFORT;
        if due && self.orders.is_none() && !best.is_shortest() {
            self.orders = Some(Orders::new(self.layout.size(), apples, clock)?);
        }
        for _ in 0..effort * MOVES_PER_EFFORT {
            if best.is_shortest() {
                break;
            }
            clock.spend(200)?;
            if self.depth != best.lower_bound {
                self.depth = best.lower_bound;
                self.moves.clear();
                self.forks.clear();
                self.board.load(self.layout);
                self.enter(
                    u64::MAX >> (64 - self.tree.apples.len()),
                    Heading::START as u128,
                    clock,
                )?;
            }
            let Some(fork) = self.forks.last_mut() else {
                best.lower_bound += 1;
                continue;
            };
            let Some((_, heading, left)) = fork.untried.pop() else {
                let (position, steps) = (fork.position, self.steps_left());
                remember(&mut self.refuted, position, steps);
                self.forks.pop();
                self.moves.pop();
                continue;
            };
            let trail = fork.trail << 2 | heading as u128;
            self.advance(heading, clock)?;
            if left == 0 {
                best.moves.clone_from(&self.moves);
            } else {
                self.enter(left, trail, clock)?;
            }
        }
        Ok(())
    }

    fn steps_left(&self) -> u32 {
        self.depth - self.moves.len() as u32
    }

    /// A board cannot take a move back, so after a dead end the path is played again.
    fn advance(&mut self, heading: Heading, clock: &mut Clock) -> Result<(), Stop> {
        if self.board.time() != self.moves.len() as u64 {
            clock.spend(4 * self.moves.len())?;
            self.board.load(self.layout);
            for &heading in &self.moves {
                self.board.advance(heading);
            }
        }
        self.board.advance(heading);
        self.moves.push(heading);
        Ok(())
    }

    /// Adds the fork for the board as it stands.
    fn enter(&mut self, left: u64, trail: u128, clock: &mut Clock) -> Result<(), Stop> {
        // A snake of one cell still has a heading.
        let body = trail & ((1 << (2 * (self.board.length() - 1).max(1))) - 1);
        let position = (left, self.board.head().0, [body as u64, (body >> 64) as u64]);
        let mut fork = Fork { trail, position, untried: Default::default() };
        if self.refuted.get(&position).is_some_and(|&steps| steps >= self.steps_left()) {
            self.moves.pop();
            return Ok(());
        }
        for heading in Turn::ALL.map(|turn| self.board.heading().turned(turn)) {
            if self.board.ahead(heading).is_open() {
                let (bound, left) = self.bound_after(heading, left, clock)?;
                if bound < self.steps_left() {
                    fork.untried.push((bound, heading, left));
                }
            }
        }
        fork.untried.sort_by_key(|&(bound, ..)| std::cmp::Reverse(bound));
        self.forks.push(fork);
        Ok(())
    }

    /// The fewest steps that can follow an open move, and the apples that it leaves.
    fn bound_after(
        &mut self,
        heading: Heading,
        mut left: u64,
        clock: &mut Clock,
    ) -> Result<(u32, u64), Stop> {
        let (grid, apples) = (self.board.grid(), &self.tree.apples);
        let head = grid.cell(grid.neighbour(self.board.head(), heading));
        if self.board.ahead(heading) == Tile::APPLE {
            left ^= 1 << apples.partition_point(|&apple| apple < head);
        }
        if left == 0 {
            return Ok((0, left));
        }
        if let Some(orders) = &self.orders {
            return Ok((orders.bound(head, heading, left), left));
        }
        let span = match self.spans.get(&left) {
            Some(&span) => span,
            None => {
                let span = self.tree.span(members(left), |_| {}, clock)?;
                remember(&mut self.spans, left, span);
                span
            }
        };
        let plain = distance::plain_bound(head, members(left).map(|apple| apples[apple]));
        Ok((self.tree.bound(head, left, span).max(plain), left))
    }
}

fn remember<K: std::hash::Hash + Eq, V>(table: &mut HashMap<K, V>, key: K, value: V) {
    if table.len() == ENTRIES_MAX {
        table.clear();
    }
    table.insert(key, value);
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::agents::solver::{solve, sweep};
    use crate::env::{ApplesSetting, Config, Env, Settings, Transcript};

    /// In [`solve`] the beam mostly finds the script first, which would hide a search that skips it.
    #[test]
    fn the_search_finds_a_shortest_script_by_itself_with_either_bound() {
        for (seed, (size, count)) in (0..200).zip([(3, 5), (5, 9), (5, 18), (9, 7)].repeat(50)) {
            let apples = Some(ApplesSetting::Count(count));
            let config = Config::new(&Settings { size: Some(size), apples, ..Settings::default() });
            let config = config.unwrap();
            let mut env = Env::new(&config, 1, seed);
            env.start(&config);
            let layout = Transcript::default().game(&env.episode().board).unwrap().layout;

            let mut best = Solution { moves: sweep::sweep(&layout), lower_bound: 1 };
            let mut never = || false;
            let mut clock = Clock::new(Duration::MAX, &mut never);
            let mut exact = Exact::new(&layout, Tree::new(layout.apples()));
            assert!(exact.deepen(&mut best, 1 << 20, &mut clock).is_ok());
            assert_eq!(best.steps(), solve(&layout, Duration::MAX, || false).unwrap().steps());
            assert_eq!(best.game(layout).score().cleared_at, Some(best.steps().into()));
        }
    }
}
