//! A pool as the env of a language model's task. It has one env, absolute actions and no arrays.

use super::HostedPool;
use crate::env::{Config, Episode, Error, LocalPool, Pool, PoolSpec, Workers, fresh_seed};
use crate::game::Heading;
use crate::server::limits::Budget;
use crate::server::pools::NewPool;
use crate::server::pools::activity::Monitor;
use crate::server::pools::memory::PoolMemory;
use crate::tasks::TaskEnv;

impl HostedPool {
    /// Gives it the env of another task, which then needs a reset.
    pub fn rebuild(&mut self, spec: PoolSpec, new: &NewPool, budget: &Budget) -> Result<(), Error> {
        let (workers, memory) = (Workers::new(None)?, PoolMemory::new(&spec, new, budget)?);
        self.monitor = Monitor::new(self.monitor.label.clone(), &spec, memory.bytes(), budget)?;
        (self.pool, self.memory) = (LocalPool::build(spec, workers, false, fresh_seed()), memory);
        Ok(())
    }
}

/// For a pool that has been reset.
impl TaskEnv for HostedPool {
    fn config(&self) -> &Config {
        &self.spec().config
    }

    fn episode(&self) -> &Episode {
        self.pool.episode(0).expect("the pool has been reset")
    }

    fn step(&mut self, heading: Heading) {
        HostedPool::step(self, &[heading as u8]);
    }
}
