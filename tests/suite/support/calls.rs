//! A seeded mix of every call that a pool takes, refused ones included.

use dummy_snake::env::{ApplesSetting, Batch, Error, Finals, Reset, Restore, Start};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::driver::{Driver, reset_of, start};
use super::players::Wanderer;

pub struct Dice(SplitMix64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    pub fn any(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.any() as usize % bound
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    fn seed_or_none(&mut self) -> Option<u64> {
        self.one_in(2).then(|| self.any())
    }
}

#[derive(Debug)]
pub enum Call {
    Step(Vec<u8>),
    Send(Vec<u8>),
    Recv,
    Reset(Reset),
    Observe,
    Snapshot(Option<Vec<i64>>),
    Restore { snapshot: Vec<u8>, indices: Option<Vec<i64>>, seed: Option<u64> },
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Done,
    Rows(Batch),
    Stepped((Batch, Finals)),
    Saved(Vec<u8>),
}

impl Call {
    pub fn make(&self, driver: &mut Driver) -> Result<Outcome, Error> {
        match self {
            Self::Step(actions) => driver.step(actions).map(Outcome::Stepped),
            Self::Send(actions) => driver.pool.send(actions).map(|()| Outcome::Done),
            Self::Recv => driver.recv().map(Outcome::Stepped),
            Self::Reset(reset) => driver.reset(reset).map(Outcome::Rows),
            Self::Observe => driver.observe().map(Outcome::Rows),
            Self::Snapshot(indices) => driver.pool.snapshot(indices.as_deref()).map(Outcome::Saved),
            Self::Restore { snapshot, indices, seed } => {
                let (snapshots, indices) = (&[&snapshot[..]], indices.as_deref());
                driver.pool.restore(Restore { snapshots, indices, seed: *seed })?;
                driver.observe().map(Outcome::Rows)
            }
        }
    }
}

pub struct Mix {
    dice: Dice,
    player: Wanderer,
    restores: bool,
    /// An earlier snapshot, and the envs that it holds.
    saved: Option<(Vec<u8>, Option<Vec<i64>>)>,
}

impl Mix {
    pub fn new(seed: u64, restores: bool) -> Self {
        let mut dice = Dice::new(seed);
        Self { player: Wanderer::new(dice.any()), dice, restores, saved: None }
    }

    /// A call for a pool that stands as `model` does.
    pub fn next(&mut self, model: &mut Driver) -> Call {
        match model.observe() {
            Ok(_) => {}
            Err(Error::NeedsReset(_)) => return Call::Reset(Reset::seeded(self.dice.any())),
            Err(_in_flight) if self.dice.one_in(10) => return Call::Reset(Reset::default()),
            Err(_in_flight) if self.dice.one_in(10) => return Call::Observe,
            Err(_in_flight) => return Call::Recv,
        }
        if let Some(reset) = model.due_reset().filter(|_| !self.dice.one_in(10)) {
            return Call::Reset(reset);
        }
        let num_envs = model.pool.spec().num_envs as i64;
        match self.dice.below(200) {
            0 => Call::Reset(Reset { seed: self.dice.seed_or_none(), starts: Vec::new() }),
            1..8 => {
                let starts = self.some_of(num_envs).into_iter().map(|env| self.start(env));
                Call::Reset(Reset { starts: starts.collect(), seed: self.dice.seed_or_none() })
            }
            8..14 => {
                let indices = self.dice.one_in(2).then(|| self.some_of(num_envs));
                self.saved =
                    Some((model.pool.snapshot(indices.as_deref()).unwrap(), indices.clone()));
                Call::Snapshot(indices)
            }
            14..20 if self.restores => self.restore(num_envs),
            20..22 => Call::Observe,
            22..30 => self.refused(num_envs),
            30..60 => Call::Send(model.actions(&mut self.player)),
            _ => Call::Step(model.actions(&mut self.player)),
        }
    }

    /// At least one.
    fn some_of(&mut self, num_envs: i64) -> Vec<i64> {
        let certain = self.dice.below(num_envs as usize) as i64;
        (0..num_envs).filter(|&env| env == certain || self.dice.one_in(3)).collect()
    }

    fn start(&mut self, index: i64) -> Start {
        let apples = match self.dice.below(4) {
            0 => Some(ApplesSetting::Count(self.dice.below(4) as i64)),
            1 => Some(ApplesSetting::Cells(vec![(1, 2), (2, 2)])),
            _ => None,
        };
        let level = self.dice.one_in(3).then(|| self.dice.below(1000) as i64);
        Start { index, seed: self.dice.seed_or_none(), level, apples }
    }

    fn restore(&mut self, num_envs: i64) -> Call {
        let Some((snapshot, mut indices)) = self.saved.clone() else { return Call::Observe };
        match &mut indices {
            Some(one) if one.len() == 1 => *one = self.some_of(num_envs),
            Some(several) => several.reverse(),
            None => {}
        }
        Call::Restore { snapshot, indices, seed: self.dice.seed_or_none() }
    }

    /// The first three get as far as the server.
    fn refused(&mut self, num_envs: i64) -> Call {
        match self.dice.below(6) {
            0 => Call::Reset(reset_of([Start { level: Some(-1), ..start(0) }])),
            1 => Call::Reset(reset_of([start(num_envs)])),
            2 => Call::Snapshot(Some(vec![num_envs])),
            3 => Call::Restore { snapshot: b"damaged".into(), indices: None, seed: None },
            4 => Call::Step(vec![4; num_envs as usize]),
            _ => Call::Recv,
        }
    }
}
