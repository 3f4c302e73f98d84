//! Turns an order of apples into moves, by playing many real games side by side.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use super::clock::{Clock, Stop};
use super::distance::{self, ByHeading};
use crate::game::{Board, Cell, Heading, Layout, Spot, Tile, Turn};

const MEMORY_MAX_BYTES: usize = 128 << 20;
/// A board is copied whenever a game forks, so each this many bytes of it narrow the beam.
const CHEAP_COPY_BYTES: usize = 16 << 10;
/// The best game is saved this often, and a beam that gains nothing for this long is stuck.
const STRETCH_STEPS: usize = 48;
/// How often a stuck beam goes further back and tries again, four times as wide.
const RETRIES_MAX: usize = 5;

#[derive(Clone)]
struct Game {
    board: Board,
    moves: Vec<Heading>,
    /// The place in the order of the first apple that is still there.
    target: usize,
}

/// A move that a game could make. The least is the most promising.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Choice {
    steps_left: u32,
    apples_left: u32,
    /// Keeps a snake near the straight line to its apple, and so clear of the rest of the tour.
    longer_side: u16,
    game: usize,
    heading: u8,
    head: Spot,
    target: usize,
}

/// An order of apples, and the steps from each to the end.
struct Route<'a> {
    order: &'a [Cell],
    onward: Vec<ByHeading>,
}

impl<'a> Route<'a> {
    fn new(size: u16, order: &'a [Cell]) -> Self {
        let mut route = Self { order, onward: vec![[0; 4]; order.len()] };
        for (place, &apple) in order.iter().enumerate().rev() {
            route.onward[place] =
                distance::onward(size, apple, |heading| route.steps(apple, heading, place + 1));
        }
        route
    }

    fn steps(&self, head: Cell, heading: Heading, target: usize) -> u32 {
        let steps = |&apple| distance::by_way_of(head, heading, apple, &self.onward[target]);
        self.order.get(target).map_or(0, steps)
    }

    fn choice(&self, index: usize, game: &Game, heading: Heading) -> Choice {
        let grid = game.board.grid();
        let head = grid.neighbour(game.board.head(), heading);
        let cell = grid.cell(head);
        let gone = |&&apple: &&Cell| apple == cell || grid.tile(grid.spot(apple)) != Tile::APPLE;
        let target = game.target + self.order[game.target..].iter().take_while(gone).count();
        let apple = self.order.get(target).unwrap_or(&cell);
        Choice {
            steps_left: self.steps(cell, heading, target),
            apples_left: game.board.apple_count() - u32::from(grid.tile(head) == Tile::APPLE),
            longer_side: apple.row.abs_diff(cell.row).max(apple.column.abs_diff(cell.column)),
            game: index,
            heading: heading as u8,
            head,
            target,
        }
    }
}

/// Games that have all made the same number of moves, the most promising first.
struct Beam<'a> {
    route: Route<'a>,
    games: Vec<Rc<Game>>,
    game_bytes: usize,
    choices: Vec<Choice>,
    seen: HashSet<(Spot, u8, usize, u32)>,
}

impl Beam<'_> {
    /// Makes the best moves, and gives the steps left after the very best, if there is one.
    fn step(&mut self, width: usize, clock: &mut Clock) -> Result<Option<u32>, Stop> {
        clock.spend(300 * self.games.len())?;
        for (index, game) in self.games.iter().enumerate() {
            let headings = Turn::ALL.map(|turn| game.board.heading().turned(turn)).into_iter();
            let open = headings.filter(|&heading| game.board.ahead(heading).is_open());
            self.choices.extend(open.map(|heading| self.route.choice(index, game, heading)));
        }
        self.choices.sort_unstable();
        let least = self.choices.first().map(|choice| choice.steps_left);
        self.seen.clear();
        // Of games that differ only in their bodies one is kept, or they would fill the beam.
        let is_new =
            |it: &Choice| self.seen.insert((it.head, it.heading, it.target, it.apples_left));
        let chosen: Vec<_> = (self.choices.drain(..).filter(is_new))
            .take(width.min(MEMORY_MAX_BYTES / self.game_bytes))
            .map(|choice| (self.games[choice.game].clone(), choice))
            .collect();
        // From here on a game is copied only if more than one of its moves was chosen.
        self.games.clear();
        for (mut shared, choice) in chosen {
            if Rc::strong_count(&shared) > 1 {
                clock.spend(self.game_bytes / 16)?;
            }
            let game = Rc::make_mut(&mut shared);
            let heading = Heading::from_quarters(choice.heading);
            game.board.advance(heading);
            game.moves.push(heading);
            game.target = choice.target;
            self.games.push(shared);
        }
        Ok(least)
    }
}

/// Moves that clear the board in under `steps_to_beat`, if a beam of this effort finds them.
pub fn follow(
    layout: &Layout,
    order: &[Cell],
    effort: usize,
    steps_to_beat: u32,
    clock: &mut Clock,
) -> Result<Option<Vec<Heading>>, Stop> {
    let board_bytes = Board::memory_bytes(layout.size(), 1, order.len() as u32);
    let start = Rc::new(Game { board: Board::from(layout), moves: Vec::new(), target: 0 });
    let mut beam = Beam {
        route: Route::new(layout.size(), order),
        games: vec![start.clone()],
        game_bytes: size_of::<Game>() + board_bytes + 2 * steps_to_beat as usize,
        choices: Vec::new(),
        seen: HashSet::new(),
    };
    let width = (2 * effort / board_bytes.div_ceil(CHEAP_COPY_BYTES)).max(1);
    let mut saved = VecDeque::from([start]);
    let (mut retries, mut stuck_at) = (0, 0);
    // The fewest steps that have been left so far, and when.
    let (mut record, mut record_time) = (u32::MAX, 0);
    loop {
        let time = beam.games[0].moves.len() + 1;
        if time >= steps_to_beat as usize {
            return Ok(None);
        }
        match beam.step(width << (2 * retries), clock)? {
            Some(0) => return Ok(Some(beam.games[0].moves.clone())),
            Some(least) if least < record => (record, record_time) = (least, time),
            Some(_) if time < record_time + STRETCH_STEPS => {}
            _ if retries == RETRIES_MAX => return Ok(None),
            _ => {
                (retries, stuck_at, record) = (retries + 1, stuck_at.max(time), u32::MAX);
                // A game that was saved just before the dead end is likely to be caught in it.
                while saved.len() > 1 && saved[saved.len() - 1].moves.len() + 8 > record_time {
                    saved.pop_back();
                }
                saved.truncate(saved.len().saturating_sub(retries / 2).max(1));
                beam.games = vec![saved[saved.len() - 1].clone()];
                continue;
            }
        }
        if time.is_multiple_of(STRETCH_STEPS) {
            saved.push_back(beam.games[0].clone());
            saved.drain(..saved.len().saturating_sub(2 * RETRIES_MAX));
        }
        if record_time > stuck_at {
            retries = 0;
        }
    }
}
