use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{AgentKind, AnyAgent};
use crate::env::{Episode, Error, Pool, Reset, Workers, check_memory, fresh_seed};

/// Roughly what an agent that searches takes to answer.
const ADVICE_NANOS: u64 = 2_000;
/// Threads take this many cells' worth of envs at a time, so that all finish together.
const CHUNK_CELLS: usize = 8192;
const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(20);

/// The built-in agents of a pool's envs, with their plans and their random streams.
#[derive(Serialize, Deserialize)]
pub(super) struct Advisor {
    seeds: Vec<u64>,
    /// One for each env, made when first asked.
    agents: BTreeMap<AgentKind, Vec<Option<AnyAgent>>>,
}

impl Advisor {
    pub fn new(num_envs: usize) -> Self {
        let first = fresh_seed();
        let seeds = (0..num_envs as u64).map(|index| first.wrapping_add(index)).collect();
        Self { seeds, agents: BTreeMap::new() }
    }

    pub fn fits(&self, num_envs: usize) -> bool {
        self.seeds.len() == num_envs && self.agents.values().all(|each| each.len() == num_envs)
    }

    pub fn note_reset(&mut self, reset: &Reset) {
        for (index, seed) in reset.seeds(self.seeds.len()) {
            if let Some(seed) = seed {
                self.seeds[index] = seed;
                self.agents.values_mut().for_each(|agents| agents[index] = None);
            }
        }
    }

    /// Drops the plans for these envs, since one for the old board may seem to fit the new.
    pub fn note_restore(&mut self, indices: &[usize]) {
        let planners = self.agents.iter_mut().filter(|(kind, _)| **kind != AgentKind::Random);
        planners.for_each(|(_, agents)| indices.iter().for_each(|&index| agents[index] = None));
    }

    pub fn actions(
        &mut self,
        kind: AgentKind,
        pool: &dyn Pool,
        indices: &[usize],
        workers: Workers,
        interrupted: impl Fn() -> bool + Sync,
    ) -> Result<Vec<u8>, Error> {
        let (config, num_envs) = (&pool.spec().config, self.seeds.len());
        let cells = usize::from(config.size).pow(2);
        let threads = num_envs.div_ceil(workers.shard_envs(num_envs, ADVICE_NANOS));
        if !self.agents.contains_key(&kind) {
            let bytes = (2 * size_of::<AnyAgent>() * num_envs) as u64
                + threads as u64 * kind.memory_bytes(config.size);
            check_memory(bytes, "these agents", "lower num_envs or size")?;
        }
        let mut asked: Vec<(Option<&Episode>, u8)> = vec![(None, 0); num_envs];
        for &index in indices {
            let episode = pool.episode(index)?;
            asked[index].0 = Some(episode);
        }
        let advise = |episode: &Episode, agent: &mut Option<AnyAgent>, seed: u64| {
            let agent = agent.get_or_insert_with(|| {
                let mut agent = AnyAgent::new(kind, config);
                agent.agent().seed(seed);
                agent
            });
            let (board, heading) = (&episode.board, episode.board.heading());
            let wanted = if episode.has_ended() { heading } else { agent.agent().steer(board) };
            config.actions.towards(heading, wanted)
        };

        let agents = self.agents.entry(kind).or_insert_with(|| vec![None; num_envs]);
        let count = CHUNK_CELLS.div_ceil(cells);
        let chunks = asked.chunks_mut(count).zip(agents.chunks_mut(count));
        let chunks = Mutex::new(chunks.zip(self.seeds.chunks(count)));
        let next_chunk = || chunks.lock().ok()?.next();
        let stopped = AtomicBool::new(false);
        // Only the caller's thread, which takes the first shard, can hear of an interruption.
        let mut listeners: Vec<_> = (0..threads).map(|thread| thread == 0).collect();
        Workers::run(&mut listeners, |&mut listens| {
            let mut last_check = Instant::now();
            while !stopped.load(Relaxed)
                && let Some(((asked, agents), seeds)) = next_chunk()
            {
                for (((episode, action), agent), &seed) in asked.iter_mut().zip(agents).zip(seeds) {
                    *action = episode.map_or(0, |episode| advise(episode, agent, seed));
                }
                if listens && last_check.elapsed() > INTERRUPT_CHECK_INTERVAL {
                    stopped.store(interrupted(), Relaxed);
                    last_check = Instant::now();
                }
            }
        });
        if stopped.into_inner() {
            return Err(Error::Interrupted);
        }
        Ok(indices.iter().map(|&index| asked[index].1).collect())
    }
}
