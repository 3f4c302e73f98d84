//! Chooses the moves up to the next apple.

use super::lanes::{Node, WALL};
use super::outlook::Outlook;
use super::search::{Query, Search, Way};
use super::trail::Trail;
use super::weights::{MoveCosts, STEP, WEIGHTS};
use super::{tour, walk};
use crate::game::{Board, Heading};

/// Boards above this size get one path an apple, since judging a path takes the whole board.
const JUDGED_SIZE_MAX: u16 = 50;
/// How far along a path other paths branch off.
const FORKS_MAX: usize = 200;
/// How much longer than the best path another may be.
const EXTRA_MOVES_MAX: usize = 20;
/// How much longer than the best path a patient detour expects to be.
const PATIENCE_MOVES: usize = 8;
/// How many moves a waiting snake makes between searches.
const WAIT_MOVES: usize = 3;
/// A plan on a large board has a move for every so many cells of snake, which pays for reading it.
const CELLS_PER_MOVE: usize = 32;

#[derive(Default)]
pub struct Planner {
    trail: Trail,
    search: Search,
    outlook: Outlook,
    best: Vec<Node>,
    score: i64,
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
        let is_small = board.size() <= JUDGED_SIZE_MAX;
        // An estimate that is too high keeps the search of a large board narrow.
        let hasty = MoveCosts { to_go: 3 * STEP, ..WEIGHTS.seek };
        let costs = if is_small { &WEIGHTS.seek } else { &hasty };
        let query = Query {
            board,
            way: Way::Lanes,
            goal,
            costs,
            barred: WALL,
            horizon: 0,
            moves_max: u32::MAX,
        };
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
        if !self.eat_in_order(query) && !self.eat_after_walk(query) {
            // The apple is on an odd board's spare cell, and the tail must first leave the corner.
            return true;
        }
        if is_small {
            self.improve(query);
        } else {
            self.eat_more(board);
        }
        true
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

    /// Goes to an apple by a path at whose end the snake is orderly.
    fn eat_in_order(&mut self, query: Query) -> bool {
        let start = self.trail.moves().len();
        let is_found = self.search.extend(&mut self.trail, query) && self.trail.is_orderly();
        if !is_found {
            self.trail.rewind(start);
        }
        is_found
    }

    /// Follows the walk that cannot fail, until the tail has opened a shorter way.
    fn eat_after_walk(&mut self, query: Query) -> bool {
        let eats = walk::to_apple(&mut self.trail, query.board, query.goal);
        self.keep_best();
        let mut moves = usize::from(query.board.size()).div_ceil(8);
        while moves < self.best.len() {
            self.replay_best(moves);
            if self.eat_in_order(Query { moves_max: (self.best.len() - moves) as u32, ..query }) {
                return true;
            }
            moves += moves.div_ceil(2);
        }
        self.replay_best(self.best.len());
        eats
    }

    /// Plans for further apples, until the plan has paid for reading a long snake.
    fn eat_more(&mut self, board: &Board) {
        let query = Query {
            board,
            way: Way::Growing,
            goal: None,
            costs: &WEIGHTS.seek,
            barred: WALL,
            horizon: 0,
            moves_max: u32::MAX,
        };
        for _ in 1..board.apple_count() {
            let is_enough = self.trail.moves().len() * CELLS_PER_MOVE >= board.length() as usize;
            if is_enough || !self.eat_in_order(query) {
                break;
            }
        }
    }

    /// Replaces the tried path with the best of many.
    fn improve(&mut self, query: Query) {
        self.keep_best();
        self.score = self.judge(query.board, i64::MAX / 2);
        self.try_waiting(query);
        self.try_detours(query, false);
        self.try_detours(Query { costs: &WEIGHTS.detour, ..query }, true);
        self.replay_best(self.best.len());
    }

    /// Dawdles, and sets out from time to time: the tail may open a shorter way meanwhile.
    fn try_waiting(&mut self, query: Query) {
        self.trail.rewind(0);
        while let Some(node) = walk::cheapest_move(&self.trail, &WEIGHTS.wait, query.goal) {
            let moves = self.trail.moves().len() + 1;
            let to_go = query.goal.map_or(0, |goal| goal.distance(self.trail.cell(node)));
            if self.trail.has_apple(query.board, node)
                || moves > FORKS_MAX
                || moves + usize::from(to_go) > self.best.len() + EXTRA_MOVES_MAX
            {
                break;
            }
            self.trail.push(node, false);
            if moves.is_multiple_of(WAIT_MOVES) {
                self.try_path(query);
            }
        }
    }

    /// Leaves the best path so far at one fork after another.
    fn try_detours(&mut self, query: Query, is_patient: bool) {
        self.trail.rewind(0);
        let mut fork = 0;
        while let Some(&barred) = self.best.get(fork).filter(|_| fork < FORKS_MAX) {
            let horizon = if is_patient { self.best.len() - fork + PATIENCE_MOVES } else { 0 };
            self.try_path(Query { barred, horizon: horizon as u32, ..query });
            self.follow_best(fork);
            fork += 1;
        }
    }

    /// Keeps the tried moves with a path from there to an apple, if they are the best so far.
    fn try_path(&mut self, query: Query) {
        let moves = self.trail.moves().len();
        let moves_max = (self.best.len() + EXTRA_MOVES_MAX).saturating_sub(moves) as u32;
        if self.search.extend(&mut self.trail, Query { moves_max, ..query })
            && self.trail.is_orderly()
        {
            let score = self.judge(query.board, self.score);
            if score < self.score {
                self.score = score;
                self.keep_best();
            }
        }
        self.trail.rewind(moves);
    }

    fn replay_best(&mut self, moves: usize) {
        self.trail.rewind(0);
        (0..moves).for_each(|index| self.follow_best(index));
    }

    fn follow_best(&mut self, index: usize) {
        self.trail.push(self.best[index], index + 1 == self.best.len());
    }

    fn keep_best(&mut self) {
        self.best.clear();
        self.best.extend(self.trail.moves());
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
