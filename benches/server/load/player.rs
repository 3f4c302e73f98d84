use dummy_snake::client::{Connection, RemotePool, Target};
use dummy_snake::env::{Autoreset, Batch, Error, Pool, PoolSpec, Reset, Settings};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// A step's actions start at one of this many places in a list that is made beforehand.
const OFFSETS: usize = 1024;

/// A client with a connection and a pool of its own. It plays at random, on the default settings.
pub struct Player {
    pool: RemotePool,
    batch: Batch,
    actions: Vec<u8>,
    random: SplitMix64,
}

impl Player {
    pub fn open(target: &Target, num_envs: i64, seed: u64) -> Result<Self, Error> {
        let spec = PoolSpec::new(&Settings::default(), num_envs, Autoreset::NextStep)?;
        let (mut random, choices) = (SplitMix64::seed_from_u64(seed), spec.config.actions.count());
        let draw = |_| (random.next_u32() as usize % choices) as u8;
        let actions = (0..spec.num_envs + OFFSETS).map(draw).collect();
        let mut batch = Batch::new(&spec);
        let mut pool = RemotePool::new(Connection::open(target)?, spec, Some(1))?;
        pool.reset(&Reset::seeded(seed), batch.rows())?;
        Ok(Self { pool, batch, actions, random })
    }

    pub fn step(&mut self) -> Result<(), Error> {
        let first = self.random.next_u32() as usize % OFFSETS;
        let actions = &self.actions[first..][..self.pool.spec().num_envs];
        self.pool.step(actions, self.batch.rows()).map(drop)
    }
}
