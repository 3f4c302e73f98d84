//! One env, and the protocol's order of episodes: a step begins each, and a step ends it.

use std::sync::{Arc, Weak};

use super::action;
use super::observations::Observable;
use super::proto::{self, EnvironmentStateType as State};
use crate::env::{
    Autoreset, Batch, Error, LocalPool, Pool, PoolSpec, Reset, Settings, Workers, fresh_seed,
};
use crate::server::call::Call;
use crate::server::footprint::Footprint;

pub struct World {
    pool: LocalPool,
    /// What the agent saw last.
    batch: Batch,
    phase: Phase,
    /// The pool holds an episode that no step has shown yet.
    prepared: bool,
    seat: Weak<()>,
    footprint: Footprint,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    BetweenEpisodes,
    Running,
    /// The episode is over, and its agent has yet to hear of it.
    Interrupted,
}

/// Held by a world's agent. Dropping it leaves the world, however the stream ends.
pub struct Seat {
    _taken: Arc<()>,
}

impl World {
    pub fn new(settings: &Settings, seed: Option<u64>, call: &Call) -> Result<Self, Error> {
        let spec = PoolSpec::new(settings, 1, Autoreset::Disabled)?;
        let footprint = Footprint::new(&spec, true, call)?;
        let seed = seed.unwrap_or_else(fresh_seed);
        let pool = LocalPool::build(spec, Workers::new(Some(1))?, true, seed);
        Ok(Self {
            batch: Batch::new(pool.spec()),
            pool,
            phase: Phase::BetweenEpisodes,
            prepared: false,
            seat: Weak::new(),
            footprint,
        })
    }

    pub fn specs(&self) -> proto::ActionObservationSpecs {
        let config = &self.pool.spec().config;
        proto::ActionObservationSpecs {
            actions: action::specs(config.actions),
            observations: Observable::specs(config),
        }
    }

    pub fn has_agent(&self) -> bool {
        self.seat.strong_count() > 0
    }

    pub fn seat_agent(&mut self) -> Seat {
        let taken = Arc::new(());
        self.seat = Arc::downgrade(&taken);
        self.give_up_episode();
        Seat { _taken: taken }
    }

    /// Sets up the episode that the next first step shows. The running one cannot go on.
    pub fn prepare_episode(&mut self, reset: &Reset, call: &Call) -> Result<(), Error> {
        let checked = self.pool.check_reset(reset)?;
        self.footprint.fit_apples(self.pool.spec(), checked.apples(), call)?;
        self.pool.start(checked);
        self.prepared = true;
        self.interrupt_episode();
        Ok(())
    }

    /// Ends the episode at its agent's own wish.
    pub fn give_up_episode(&mut self) {
        self.phase = Phase::BetweenEpisodes;
    }

    /// Ends the episode, and tells its agent with the next step.
    pub fn interrupt_episode(&mut self) {
        if self.phase == Phase::Running {
            self.phase = Phase::Interrupted;
        }
    }

    /// Roughly how long the next step takes.
    pub fn step_nanos(&self) -> u64 {
        let spec = self.pool.spec();
        let stepping = spec.step_nanos(true) + spec.observation_bytes as u64 / 4;
        match self.phase {
            // The last snake or its apples may cover the board.
            Phase::BetweenEpisodes => stepping + 10 * u64::from(spec.config.size).pow(2),
            Phase::Running | Phase::Interrupted => stepping,
        }
    }

    pub fn step(
        &mut self,
        request: &proto::StepRequest,
        call: &Call,
    ) -> Result<proto::StepResponse, Error> {
        let requested = Observable::requested(&request.requested_observations)?;
        self.footprint.cover_batch(call)?;
        match self.phase {
            Phase::BetweenEpisodes if self.prepared => self.pool.observe(self.batch.rows())?,
            Phase::BetweenEpisodes => self.pool.reset(&Reset::default(), self.batch.rows())?,
            Phase::Running => {
                let heading = self.pool.episode(0)?.board.heading();
                let actions = self.pool.spec().config.actions;
                let action = action::read(&request.actions, actions, heading)?;
                self.pool.step(&[action], self.batch.rows())?;
            }
            Phase::Interrupted => (self.batch.rewards[0], self.batch.truncated[0]) = (0.0, true),
        }
        self.prepared &= self.phase == Phase::Interrupted;
        let state = match (self.batch.terminated[0], self.batch.truncated[0]) {
            (true, _) => State::Terminated,
            (false, true) => State::Interrupted,
            (false, false) => State::Running,
        };
        self.phase = if state == State::Running { Phase::Running } else { Phase::BetweenEpisodes };

        let config = &self.pool.spec().config;
        let tensor = |wanted: Observable| (wanted.uid(), wanted.tensor(config, &self.batch));
        let observations = requested.into_iter().map(tensor).collect();
        Ok(proto::StepResponse { state: state.into(), observations })
    }
}
