use dummy_snake::client::{Connection, RemotePool, Target};
use dummy_snake::env::{Autoreset, Batch, Error, Pool, PoolSpec, Reset, Settings};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Random actions, made beforehand.
pub struct Dice {
    actions: Vec<u8>,
    num_envs: usize,
    random: SplitMix64,
}

impl Dice {
    pub fn new(spec: &PoolSpec, seed: u64) -> Self {
        let (mut random, choices) = (SplitMix64::seed_from_u64(seed), spec.config.actions.count());
        let draw = |_| (random.next_u32() as usize % choices) as u8;
        Self {
            actions: (0..spec.num_envs + 1024).map(draw).collect(),
            num_envs: spec.num_envs,
            random,
        }
    }

    pub fn roll(&mut self) -> &[u8] {
        let first = self.random.next_u32() as usize % (self.actions.len() - self.num_envs);
        &self.actions[first..][..self.num_envs]
    }
}

pub fn default_spec(num_envs: i64) -> Result<PoolSpec, Error> {
    PoolSpec::new(&Settings::default(), num_envs, Autoreset::NextStep)
}

/// Plays at random.
pub struct Player {
    pool: Box<dyn Pool>,
    batch: Batch,
    dice: Dice,
}

impl Player {
    pub fn new(mut pool: Box<dyn Pool>, seed: u64) -> Result<Self, Error> {
        let (mut batch, dice) = (Batch::new(pool.spec()), Dice::new(pool.spec(), seed));
        pool.reset(&Reset::seeded(seed), batch.rows())?;
        Ok(Self { pool, batch, dice })
    }

    /// With the default settings, on a server.
    pub fn open(target: &Target, num_envs: i64, seed: u64) -> Result<Self, Error> {
        let pool = RemotePool::new(Connection::open(target)?, default_spec(num_envs)?, Some(1))?;
        Self::new(Box::new(pool), seed)
    }

    pub fn step(&mut self) -> Result<(), Error> {
        self.pool.step(self.dice.roll(), self.batch.rows()).map(drop)
    }
}
