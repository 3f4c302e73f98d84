//! The rules in their plainest form. Nothing here calls the engine.

use std::collections::{BTreeSet, VecDeque};

use dummy_snake::env::{Actions, Info, ObservationKind, Settings};
use dummy_snake::game::{Ending, Turn};
use dummy_snake::script::Score;

pub type Place = (i64, i64);

/// Up, right, down and left.
const STEPS: [Place; 4] = [(-1, 0), (0, 1), (1, 0), (0, -1)];

#[derive(Clone, Debug)]
pub struct Game {
    pub size: i64,
    /// From the head back.
    pub snake: VecDeque<Place>,
    pub apples: BTreeSet<Place>,
    pub heading: usize,
    pub time: u64,
}

impl Game {
    pub fn new(size: i64, apples: impl IntoIterator<Item = Place>) -> Self {
        let apples = apples.into_iter().collect();
        Self { size, snake: [(1, 1)].into(), apples, heading: 1, time: 0 }
    }

    fn turned(&self, turn: Turn) -> usize {
        match turn {
            Turn::Straight => self.heading,
            Turn::Left => (self.heading + 3) % 4,
            Turn::Right => (self.heading + 1) % 4,
        }
    }

    fn ahead(&self, heading: usize) -> Place {
        (self.snake[0].0 + STEPS[heading].0, self.snake[0].1 + STEPS[heading].1)
    }

    fn is_wall(&self, (row, column): Place) -> bool {
        row < 1 || column < 1 || row > self.size || column > self.size
    }

    fn crash_at(&self, place: Place) -> Option<Ending> {
        let body = || self.snake.contains(&place).then_some(Ending::Body);
        self.is_wall(place).then_some(Ending::Wall).or_else(body)
    }

    pub fn is_free(&self, place: Place) -> bool {
        self.crash_at(place).is_none() && !self.apples.contains(&place)
    }

    pub fn turn(&mut self, turn: Turn) {
        self.heading = self.turned(turn);
    }

    /// Whether the snake ate, or how it crashed.
    pub fn advance(&mut self) -> Result<bool, Ending> {
        self.time += 1;
        let target = self.ahead(self.heading);
        if let Some(crash) = self.crash_at(target) {
            return Err(crash);
        }
        self.snake.push_front(target);
        let ate = self.apples.remove(&target);
        if !ate {
            self.snake.pop_back();
        }
        Ok(ate)
    }

    pub fn score(mut self, turns: &[(i64, Turn)]) -> Score {
        let (mut apples_eaten, mut cleared_at) = (0, None);
        loop {
            if let Some(&(_, turn)) = turns.iter().find(|turn| turn.0 == self.time as i64) {
                self.turn(turn);
            }
            match self.advance() {
                Ok(false) => {}
                Ok(true) => {
                    apples_eaten += 1;
                    cleared_at = self.apples.is_empty().then_some(self.time);
                }
                Err(ending) => {
                    let (seconds, length) = (self.time, self.snake.len() as u32);
                    return Score { seconds, ending, length, apples_eaten, cleared_at };
                }
            }
        }
    }

    /// The tile code of a place, for a viewer to whom the heading `up` points up.
    fn code(&self, place: Place, up: usize) -> u8 {
        let seen = |heading: usize| ((heading + 4 - up) % 4) as u8;
        match self.snake.iter().position(|&part| part == place) {
            Some(0) => 7 + seen(self.heading),
            Some(index) => {
                let next = self.snake[index - 1];
                let step = (next.0 - place.0, next.1 - place.1);
                3 + seen(STEPS.iter().position(|&known| known == step).unwrap())
            }
            None if self.is_wall(place) => 2,
            None => self.apples.contains(&place).into(),
        }
    }

    fn grid(&self) -> Vec<u8> {
        places(self.size).map(|place| self.code(place, 0)).collect()
    }

    fn window(&self, radius: i64, up: usize) -> Vec<u8> {
        let (head, forward, right) = (self.snake[0], STEPS[up], STEPS[(up + 1) % 4]);
        let code = |(row, column)| {
            let (ahead, aside) = (radius + 1 - row, column - radius - 1);
            let row = head.0 + ahead * forward.0 + aside * right.0;
            self.code((row, head.1 + ahead * forward.1 + aside * right.1), up)
        };
        places(2 * radius + 1).map(code).collect()
    }
}

/// Every cell of a board, in reading order.
pub fn places(size: i64) -> impl Iterator<Item = Place> {
    (1..=size).flat_map(move |row| (1..=size).map(move |column| (row, column)))
}

/// A game played by an agent. It draws nothing at random: it is told where apples fall.
#[derive(Clone, Debug)]
pub struct Episode {
    pub game: Game,
    pub level: u64,
    pub ending: Ending,
    settings: Settings,
    idle_steps: i64,
}

impl Episode {
    pub fn new(settings: &Settings, level: u64, apples: Vec<Place>) -> Self {
        let game = Game::new(settings.size.unwrap_or(12), apples);
        Self { game, level, ending: Ending::Running, settings: settings.clone(), idle_steps: 0 }
    }

    fn is_absolute(&self) -> bool {
        self.settings.actions == Some(Actions::Absolute)
    }

    pub fn action_count(&self) -> usize {
        if self.is_absolute() { 4 } else { 3 }
    }

    /// `None` for the absolute way back.
    fn heading_of(&self, action: usize) -> Option<usize> {
        if self.is_absolute() {
            return (action != (self.game.heading + 2) % 4).then_some(action);
        }
        Some(self.game.turned([Turn::Straight, Turn::Left, Turn::Right][action]))
    }

    /// Gives the reward. Panics unless an apple respawned just when one was due, on a free cell.
    pub fn step(&mut self, action: u8, respawned: Option<Place>) -> f64 {
        let (rewards, cells) = (self.settings.rewards.unwrap_or_default(), self.game.size.pow(2));
        let mut reward = rewards.step.unwrap_or(0.0);
        self.game.heading = self.heading_of(action.into()).unwrap_or(self.game.heading);
        let moved = self.game.advance();
        let has_room = self.game.snake.len() + self.game.apples.len() < cells as usize;
        let is_due = moved == Ok(true) && self.settings.respawn == Some(true) && has_room;
        assert_eq!(respawned.is_some(), is_due);
        if let Some(place) = respawned {
            assert!(self.game.is_free(place), "an apple fell on {place:?}");
            self.game.apples.insert(place);
        }
        match moved {
            Err(crash) => {
                self.ending = crash;
                reward += rewards.crash.unwrap_or(-1.0);
            }
            Ok(true) => {
                self.idle_steps = 0;
                reward += rewards.apple.unwrap_or(1.0);
                if self.game.apples.is_empty() {
                    self.ending = Ending::Cleared;
                    reward += rewards.clear.unwrap_or(0.0);
                }
            }
            Ok(false) => {
                self.idle_steps += 1;
                if self.idle_steps == self.settings.max_idle_steps.unwrap_or(2 * cells) {
                    self.ending = Ending::Timeout;
                }
            }
        }
        reward
    }

    /// Whether it is terminated, and whether it is truncated.
    pub fn flags(&self) -> (bool, bool) {
        let out_of_steps = self.settings.max_episode_steps == Some(self.game.time as i64);
        let terminated = [Ending::Wall, Ending::Body, Ending::Cleared].contains(&self.ending);
        (terminated, self.ending == Ending::Timeout || out_of_steps)
    }

    pub fn has_ended(&self) -> bool {
        self.flags() != (false, false)
    }

    pub fn observation(&self) -> Vec<u8> {
        if self.settings.observation != Some(ObservationKind::Window) {
            return self.game.grid();
        }
        let up = if self.is_absolute() { 0 } else { self.game.heading };
        self.game.window(self.settings.radius.unwrap_or(5), up)
    }

    pub fn mask(&self) -> Vec<i8> {
        let survives = |heading| self.game.crash_at(self.game.ahead(heading)).is_none();
        let is_safe = |action| self.heading_of(action).is_some_and(survives);
        let mask: Vec<i8> = (0..self.action_count()).map(|action| is_safe(action).into()).collect();
        if self.ending == Ending::Running && mask.contains(&1) { mask } else { vec![1; mask.len()] }
    }

    /// Time, length, level, ending and mask, to compare with [`Self::shown`].
    pub fn info(&self) -> ([i64; 4], Vec<i8>) {
        let endings =
            [Ending::Running, Ending::Wall, Ending::Body, Ending::Cleared, Ending::Timeout];
        let ending = endings.iter().position(|&ending| ending == self.ending).unwrap();
        let (time, length) = (self.game.time as i64, self.game.snake.len() as i64);
        ([time, length, self.level as i64, ending as i64], self.mask())
    }

    /// The engine's info in the form of [`Self::info`].
    pub fn shown(&self, info: &Info) -> ([i64; 4], Vec<i8>) {
        let mask = info.action_mask[..self.action_count()].to_vec();
        (info.numbers, mask)
    }
}
