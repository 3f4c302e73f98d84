use bytes::Bytes;

use crate::env::Error;

/// Which calls a pool takes next. A reset or a restore of every env is taken in any phase.
#[derive(Clone, Debug)]
pub enum Phase {
    /// No env has had an episode.
    New,
    /// The envs are in an unknown state, for this reason.
    #[cfg(feature = "client")]
    Broken(Error),
    Ready,
    /// These actions have been sent, and their result has not been received.
    Stepping(Bytes),
}

impl Phase {
    #[inline]
    pub fn check_ready(&self) -> Result<(), Error> {
        match self {
            Self::New => Err(Error::NeedsReset("reset every env first".into())),
            #[cfg(feature = "client")]
            Self::Broken(error) => Err(error.clone()),
            Self::Ready => Ok(()),
            Self::Stepping(_) => Err(Error::step_in_flight()),
        }
    }

    /// For a call that needs no episode, and must not come in the middle of a step.
    pub fn check_at_rest(&self) -> Result<(), Error> {
        if matches!(self, Self::New) { Ok(()) } else { self.check_ready() }
    }

    /// Checks a reset or a restore that sets `count` of a pool's `num_envs` envs.
    pub fn check_start(&self, count: usize, num_envs: usize) -> Result<(), Error> {
        if count < num_envs { self.check_ready() } else { Ok(()) }
    }

    /// The actions of the step in flight.
    pub fn sent_actions(&self) -> Result<Bytes, Error> {
        match self {
            Self::Stepping(actions) => Ok(actions.clone()),
            _ => Err(Error::OutOfOrder("no step is in flight; call send first".into())),
        }
    }
}

impl Error {
    /// The refusal of a call that comes between `send` and `recv`.
    pub fn step_in_flight() -> Self {
        Self::OutOfOrder("a step is in flight; call recv first, or reset every env".into())
    }
}
