//! Chooses the moves up to the next apple.

use super::lanes::{Node, WALL};
use super::outlook::Outlook;
use super::search::{Query, Search, Way};
use super::trail::Trail;
use super::weights::WEIGHTS;
use super::{tour, walk};
use crate::game::{Board, Cell, Heading};

/// Boards above this size get one path an apple, since judging a path takes the whole board.
const JUDGED_SIZE_MAX: u16 = 64;
/// How many other paths are tried for an apple.
const DETOURS_MAX: usize = 40;
/// A plan on a large board has a move for every so many cells of snake, which pays for reading it.
const CELLS_PER_MOVE: usize = 32;

#[derive(Default)]
pub struct Planner {
    trail: Trail,
    search: Search,
    outlook: Outlook,
    best: Vec<Node>,
}

impl Planner {
    /// The next moves, last first. There are none if no safe ones were found.
    pub fn plan(&mut self, board: &Board, respawn: bool) -> impl Iterator<Item = Heading> {
        self.trail.load(board);
        if !self.choose(board, respawn) {
            self.trail.rewind(0);
        }
        let Trail { lanes, .. } = &self.trail;
        self.trail.nodes().windows(2).rev().map(|pair| lanes.heading(pair[0], pair[1]))
    }

    fn choose(&mut self, board: &Board, respawn: bool) -> bool {
        let (grid, apples) = (board.grid(), board.apple_count());
        if apples == 0 {
            return walk::tidiest_move(&self.trail)
                .map(|node| self.trail.push(node, false))
                .is_some();
        }
        let head = grid.cell(board.head());
        let goal = match apples {
            _ if apples > tour::APPLES_MAX => None,
            _ if respawn => board
                .apples()
                .map(|spot| grid.cell(spot))
                .min_by_key(|&cell| (cell.distance(head), cell)),
            _ => tour::first_apple(board),
        };
        let query = Query { board, way: Way::Lanes, goal, barred: WALL, horizon: 0 };
        let is_small = board.size() <= JUDGED_SIZE_MAX;
        let is_short = board.length() <= 4 * u32::from(board.size());
        if !respawn
            && (is_small || is_short)
            && self.eat_safely(Query { way: Way::Free, ..query }, respawn)
        {
            return true;
        }
        if !self.trail.is_orderly() {
            let last = if respawn { u32::MAX } else { apples };
            return self.eat_safely(query, respawn) || walk::to_order(&mut self.trail, board, last);
        }
        let wait = self.moves_to_leave_corner();
        if !self.eat_in_order(query) {
            // The apple is on an odd board's spare cell, and must wait for the tail to pass.
            self.trail.rewind(self.trail.moves().len().min(wait));
            return true;
        }
        if is_small {
            self.improve(query);
        } else {
            self.eat_more(board);
        }
        true
    }

    fn moves_to_leave_corner(&self) -> usize {
        let entered =
            |line| self.trail.entered(self.trail.lanes.node(Cell { row: line, column: line }));
        entered(1).max(entered(2)).saturating_sub(self.trail.gone()).max(1) as usize
    }

    /// Goes to an apple by a path after which the snake can become orderly.
    fn eat_safely(&mut self, query: Query, respawn: bool) -> bool {
        if !self.search.extend(&mut self.trail, query) {
            return false;
        }
        let moves = self.trail.moves().len();
        let last = if respawn { u32::MAX } else { query.board.apple_count() - 1 };
        let is_safe = walk::to_order(&mut self.trail, query.board, last);
        self.trail.rewind(if is_safe { moves } else { 0 });
        is_safe
    }

    /// Takes an orderly snake to an apple, and leaves it orderly.
    fn eat_in_order(&mut self, query: Query) -> bool {
        let start = self.trail.moves().len();
        if self.search.extend(&mut self.trail, query) && self.trail.is_orderly() {
            return true;
        }
        self.trail.rewind(start);
        walk::to_apple(&mut self.trail, query.board, query.goal)
    }

    fn eat_more(&mut self, board: &Board) {
        let query = Query { board, way: Way::Growing, goal: None, barred: WALL, horizon: 0 };
        for _ in 1..board.apple_count() {
            let moves = self.trail.moves().len();
            if moves * CELLS_PER_MOVE >= board.length() as usize || !self.eat_in_order(query) {
                self.trail.rewind(moves);
                break;
            }
        }
    }

    /// Leaves the best path so far at one cell after another, and keeps each detour that is better.
    fn improve(&mut self, query: Query) {
        self.best.clear();
        self.best.extend(self.trail.moves());
        self.follow_best(self.best.len());
        let mut score = self.judge(query.board, i64::MAX / 2);
        let mut tries = 0;
        let mut at = 0usize;
        for round in 0..(3 * self.best.len()) as u32 {
            if tries >= DETOURS_MAX {
                break;
            }
            at = at.wrapping_add(40503) & 0xffff;
            let fork = (at * self.best.len()) >> 16;
            self.follow_best(fork);
            let barred = self.best[fork];
            let exits = self.trail.lanes.place(self.trail.head()).exits;
            if !exits.iter().any(|exit| exit.to != barred && self.trail.is_open(exit.to)) {
                continue;
            }
            let horizon = if round % 2 == 0 { (self.best.len() - fork - 1) as u32 } else { 0 };
            if !self.search.extend(&mut self.trail, Query { barred, horizon, ..query }) {
                continue;
            }
            tries += 1;
            if self.trail.is_orderly() {
                let other = self.judge(query.board, score);
                if other < score {
                    score = other;
                    self.best.clear();
                    self.best.extend(self.trail.moves());
                }
            }
        }
        self.follow_best(self.best.len());
    }

    fn follow_best(&mut self, moves: usize) {
        self.trail.rewind(0);
        for (index, &node) in self.best[..moves].iter().enumerate() {
            self.trail.push(node, index + 1 == self.best.len());
        }
    }

    /// The cost of the tried path and of the way to the next apple, or anything above `limit`.
    fn judge(&mut self, board: &Board, limit: i64) -> i64 {
        let trail = &self.trail;
        let free = i64::from(board.size()).pow(2) - i64::from(trail.length());
        let exits = trail.nodes().windows(2).filter_map(|pair| trail.lanes.exit(pair[0], pair[1]));
        let path: i32 = exits.map(|exit| WEIGHTS.judge.cost(trail, exit, trail.gone())).sum();
        let (path, weight) = (i64::from(path) * free.max(1), i64::from(WEIGHTS.outlook));
        path + weight * self.outlook.total_moves(trail, board, (limit - path) / weight)
    }
}
