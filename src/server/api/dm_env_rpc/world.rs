//! The protocol's order of episodes: a step begins each, and a step ends it.

use std::sync::{Arc, Weak};

use super::proto::{self, EnvironmentStateType as State};
use super::tensors::{self, Observable};
use crate::env::{Batch, Error, Reset};
use crate::server::limits::RequestContext;
use crate::server::pools::activity::Kind;
use crate::server::pools::{Command, HostedPool, ProtocolState};

/// What the protocol keeps beside a pool of one env.
#[derive(Default)]
pub struct World {
    phase: Phase,
    /// The settings for the episode that the next first step shows.
    chosen: Option<(Reset, ChosenBy)>,
    /// Alive while the world has an agent.
    seat: Weak<()>,
}

#[derive(Default)]
enum Phase {
    #[default]
    BetweenEpisodes,
    Running,
    /// Another stream has ended the episode here, and its agent has yet to hear of it.
    Interrupted(Arc<Batch>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum ChosenBy {
    /// The world's agent. Its choice leaves with it.
    Agent,
    Another,
}

impl ProtocolState for World {
    const KIND: Kind = Kind::World;
    const NOT_FOUND: &str = "world_name names no world: it was destroyed, has expired, or is not \
                             from this server's CreateWorld";
}

impl World {
    pub fn check_vacant(&self) -> Result<(), Error> {
        let advice = "the world has an agent, which must send LeaveWorld or end its stream first";
        self.seat.upgrade().map_or(Ok(()), |_| Err(Error::OutOfOrder(advice.into())))
    }

    /// Seats an agent, which stays for as long as it keeps the result.
    pub fn join(&mut self) -> Result<Arc<()>, Error> {
        self.check_vacant()?;
        self.chosen.take_if(|(_, by)| *by == ChosenBy::Agent);
        let seat = Arc::new(());
        self.seat = Arc::downgrade(&seat);
        Ok(seat)
    }

    /// Ends the episode. Without settings, no level is drawn yet: agents reset right after they
    /// join, and must still get the first episode of their seed.
    pub fn reset(
        &mut self,
        pool: &mut HostedPool,
        reset: Option<Reset>,
        by: ChosenBy,
        context: &mut RequestContext,
    ) -> Result<(), Error> {
        reset.as_ref().map(|reset| pool.prepare_reset(reset, context.budget())).transpose()?;
        let is_news = by == ChosenBy::Another && matches!(self.phase, Phase::Running);
        let last_seen = if is_news { pool.observe(context)? } else { None };
        if let Some(reset) = reset {
            // Settings use up an episode even if no step shows it, so an earlier seed still counts.
            if let Some((earlier, _)) = &self.chosen {
                pool.apply(Command::Reset(earlier), 0, context)?;
            }
            self.chosen = Some((reset, by));
        }
        match last_seen {
            Some(batch) => self.phase = Phase::Interrupted(batch),
            None if by == ChosenBy::Agent => self.phase = Phase::BetweenEpisodes,
            None => {}
        }
        Ok(())
    }

    /// Roughly how long the next step takes.
    pub fn step_nanos(&self, pool: &HostedPool) -> u64 {
        let starts = usize::from(matches!(self.phase, Phase::BetweenEpisodes));
        pool.nanos(starts) + pool.spec().observation_bytes as u64 / 4
    }

    pub fn step(
        &mut self,
        pool: &mut HostedPool,
        request: &proto::StepRequest,
        context: &mut RequestContext,
    ) -> Result<proto::StepResponse, Error> {
        let requested = Observable::requested(&request.requested_observations)?;
        let config = &pool.spec().config;
        let batch = match &self.phase {
            Phase::BetweenEpisodes => {
                let usual = Reset::default();
                let reset = self.chosen.as_ref().map_or(&usual, |(reset, _)| reset);
                pool.apply(Command::Reset(reset), 0, context).inspect(|_| self.chosen = None)?.batch
            }
            Phase::Running => {
                let heading = pool.episode(0)?.board.heading();
                let action = tensors::action(&request.actions, config.actions, heading)?;
                pool.apply(Command::Step(&[action]), 0, context)?.batch
            }
            Phase::Interrupted(batch) => {
                pool.memory.reserve_update(context).map(|()| Some(batch.clone()))?
            }
        };
        let batch = batch.expect("a world's pool has arrays");
        let is_cut_short = batch.truncated[0] || matches!(self.phase, Phase::Interrupted(_));
        let (state, phase) = match (batch.terminated[0], is_cut_short) {
            (true, _) => (State::Terminated, Phase::BetweenEpisodes),
            (false, true) => (State::Interrupted, Phase::BetweenEpisodes),
            (false, false) => (State::Running, Phase::Running),
        };
        self.phase = phase;
        let tensor = |(uid, one): (_, Observable)| (uid, one.tensor(&pool.spec().config, &batch));
        let observations = requested.into_iter().map(tensor).collect();
        Ok(proto::StepResponse { state: state.into(), observations })
    }
}
