use std::collections::HashMap;

use super::{AgentKind, Player};
use crate::env::{Episode, Error, Pool, Reset, Workers, fresh_seed};

/// Roughly what an agent that searches takes to answer.
const ADVICE_NANOS: u64 = 2_000;

/// Tells what the built-in agents would do in a pool's envs, for imitation.
///
/// Following its advice from a seeded reset plays the episode that a run plays for that seed.
#[derive(Clone)]
pub struct Advisor {
    workers: Workers,
    seeds: Vec<u64>,
    /// Made when first asked.
    players: HashMap<AgentKind, Vec<Option<Player>>>,
}

impl Advisor {
    pub fn new(num_envs: usize, workers: Workers) -> Self {
        let first = fresh_seed();
        let seeds = (0..num_envs as u64).map(|index| first.wrapping_add(index)).collect();
        Self { workers, seeds, players: HashMap::new() }
    }

    /// Must hear of every reset that the pool accepts.
    pub fn note_reset(&mut self, reset: &Reset) {
        for (index, seed) in reset.seeds(self.seeds.len()) {
            if let Some(seed) = seed {
                self.seeds[index] = seed;
                self.players.values_mut().for_each(|players| players[index] = None);
            }
        }
    }

    /// Must hear of every env that is restored, since a plan for the old board may seem to fit.
    pub fn note_restore(&mut self, indices: &[usize]) {
        let planners = self.players.iter_mut().filter(|(kind, _)| **kind != AgentKind::Random);
        planners.for_each(|(_, players)| indices.iter().for_each(|&index| players[index] = None));
    }

    /// One action for each of these envs. For an episode that has ended it is straight on.
    pub fn actions(
        &mut self,
        kind: AgentKind,
        pool: &dyn Pool,
        indices: &[usize],
    ) -> Result<Vec<u8>, Error> {
        let (config, num_envs) = (&pool.spec().config, self.seeds.len());
        let mut asked: Vec<(Option<&Episode>, u8)> = vec![(None, 0); num_envs];
        for &index in indices {
            let episode = pool.episode(index)?;
            asked[index].0 = Some(episode);
        }
        let players = self.players.entry(kind).or_insert_with(|| vec![None; num_envs]);
        let count = self.workers.shard_envs(num_envs, ADVICE_NANOS);
        let mut shards: Vec<_> = asked
            .chunks_mut(count)
            .zip(players.chunks_mut(count))
            .zip(self.seeds.chunks(count))
            .collect();
        Workers::run(&mut shards, |((asked, players), seeds)| {
            for (((episode, action), player), &seed) in
                asked.iter_mut().zip(&mut **players).zip(*seeds)
            {
                let Some(episode) = episode else { continue };
                let player = player.get_or_insert_with(|| {
                    let mut player = Player::new(kind, config);
                    player.agent().seed(seed);
                    player
                });
                let heading = episode.board.heading();
                let wanted = if episode.has_ended() {
                    heading
                } else {
                    player.agent().steer(&episode.board)
                };
                *action = config.actions.towards(heading, wanted);
            }
        });
        Ok(indices.iter().map(|&index| asked[index].1).collect())
    }
}
