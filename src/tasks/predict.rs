//! Games whose ending can be found only by playing them through.
//!
//! A snake eats a few apples, wanders for a random time, and then heads for a crash that was chosen
//! beforehand. More turns follow the crash, so that the last turn tells nothing of its time. A level
//! has the same game in every release, so no draw here may change.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::SeedableRng;

use super::{Answer, Grade, Verdict};
use crate::env::below;
use crate::game::{Board, Cell, Heading, Layout, Spot, Tile, Turn};
use crate::script::{Game, Script};

/// Keeps these draws apart from those that placed the level's apples.
const STREAM: u64 = 0x7072_6564_6963_7421;
/// The last try stands, however it ends.
const TRIES_MAX: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Crash {
    /// Into the cell that the tail is about to leave, which only the tail rule makes a crash.
    Tail,
    Body,
    Wall,
}

pub fn game(layout: Layout, level: u64) -> Game {
    let mut rng = SplitMix64::seed_from_u64(level ^ STREAM);
    let (size, apples) = (u64::from(layout.size()), layout.apples().len() as u64);
    let crash = match below(&mut rng, 20) {
        0..5 => Crash::Tail,
        // A snake of four cells can reach nothing but its tail.
        5..11 if apples < 4 => Crash::Tail,
        5..11 => Crash::Body,
        _ => Crash::Wall,
    };
    let (length_max, span) = (1 + apples.min(size.max(5)), 32 + 2 * size);
    let wandering = below(&mut rng, span);
    let mut walk = Walk { board: Board::from(&layout), script: Script::default(), rng };
    for _ in 0..TRIES_MAX {
        let length = match crash {
            // Only a snake of even length can close a loop.
            Crash::Tail => 4 + 2 * below(&mut walk.rng, length_max / 2 - 1),
            Crash::Body => 5 + below(&mut walk.rng, length_max - 4),
            Crash::Wall => 4 + below(&mut walk.rng, length_max - 3),
        };
        walk.board.load(&layout);
        walk.script = Script::default();
        if walk.play(length as u32, wandering, crash).is_some() {
            break;
        }
    }
    walk.add_later_turns(span);
    Game { layout, script: walk.script }
}

pub fn grade(game: &Game, answer: Answer) -> Grade {
    let (verdict, feedback) = match answer {
        Answer::Second(second) if second == game.score().seconds => {
            (Verdict::Correct, format!("The game does end in second {second}."))
        }
        Answer::Second(second) => {
            (Verdict::Wrong, format!("The game does not end in second {second}."))
        }
        Answer::Unreadable(why) => (Verdict::Unreadable, why),
        Answer::Moves(_) => unreachable!("predict is answered with a second"),
    };
    let reward = f64::from(verdict == Verdict::Correct);
    Grade { reward, progress: reward, verdict, feedback, update: None }
}

struct Walk {
    board: Board,
    script: Script,
    rng: SplitMix64,
}

impl Walk {
    /// `None` if the snake gets stuck, or does not find its crash.
    fn play(&mut self, length: u32, wandering: u64, crash: Crash) -> Option<()> {
        // The judge's format has no turn before the first move.
        self.step(Heading::START);
        let size = u64::from(self.board.size());
        while self.board.length() < length {
            let head = self.cell(self.board.head());
            let apples = self.board.apples().map(|apple| self.cell(apple));
            let nearest = apples.min_by_key(|&apple| (apple.distance(head), apple))?;
            self.approach(nearest, true).filter(|()| self.board.time() < 4 * size * size)?;
        }
        let mut target = self.cell(self.board.head());
        for _ in 0..wandering {
            // Reaching the very cell could take many turns, or an apple.
            if target.distance(self.cell(self.board.head())) <= 1 {
                let [row, column] = [(); 2].map(|()| 1 + below(&mut self.rng, size) as u16);
                target = Cell { row, column };
            }
            self.approach(target, false)?;
        }
        for _ in 0..2 * size {
            if let Some(heading) =
                self.ways().find(|&heading| self.crash_at(heading) == Some(crash))
            {
                self.step(heading);
                return Some(());
            }
            match crash {
                Crash::Wall if !self.board.ahead(self.board.heading()).is_open() => return None,
                Crash::Wall => self.step(self.board.heading()),
                Crash::Tail => self.approach(self.cell(self.board.tail()), false)?,
                Crash::Body => {
                    let before_tail = self.board.snake().nth(1)?;
                    self.approach(self.cell(before_tail), false)?;
                }
            }
        }
        None
    }

    /// One safe move towards a cell, straight on if that is as good.
    fn approach(&mut self, target: Cell, is_hungry: bool) -> Option<()> {
        let (board, side) = (&self.board, below(&mut self.rng, 2));
        let cost = |&heading: &Heading| {
            let next = self.cell(board.grid().neighbour(board.head(), heading));
            let turn = board.heading().turn_towards(heading) as u64;
            let overeats = !is_hungry && board.ahead(heading) == Tile::APPLE;
            (overeats, next.distance(target), turn > 0, turn % 2 == side)
        };
        let best =
            self.ways().filter(|&heading| board.ahead(heading).is_open()).min_by_key(cost)?;
        self.step(best);
        Some(())
    }

    fn ways(&self) -> impl Iterator<Item = Heading> + use<> {
        Turn::ALL.map(|turn| self.board.heading().turned(turn)).into_iter()
    }

    fn crash_at(&self, heading: Heading) -> Option<Crash> {
        match self.board.ahead(heading) {
            Tile::WALL => Some(Crash::Wall),
            tile if tile.is_open() => None,
            _ if self.board.grid().neighbour(self.board.head(), heading) == self.board.tail() => {
                Some(Crash::Tail)
            }
            _ => Some(Crash::Body),
        }
    }

    fn step(&mut self, heading: Heading) {
        let turn = self.board.heading().turn_towards(heading);
        self.script.push(self.board.time() as i64, turn).expect("the times rise");
        self.board.advance(heading);
    }

    /// Repeats the gaps and sides of earlier turns, so that the later ones look no different.
    fn add_later_turns(&mut self, span: u64) {
        let earlier = self.script.turns().to_vec();
        let mut after = self.board.time() - 1;
        let end = after + below(&mut self.rng, span);
        while earlier.len() > 1 && after < end {
            let index = 1 + below(&mut self.rng, earlier.len() as u64 - 1) as usize;
            after += u64::from(earlier[index].after - earlier[index - 1].after);
            self.script.push(after as i64, earlier[index].turn).expect("the times rise");
        }
    }

    fn cell(&self, spot: Spot) -> Cell {
        self.board.grid().cell(spot)
    }
}
