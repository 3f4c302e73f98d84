use serde::{Deserialize, Serialize};

use super::{Agent, Cycle, Expert, Greedy, Random};
use crate::env::Config;

/// The built-in agents by name, in the order of `Agent` in run.proto.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::VariantArray,
)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum AgentKind {
    /// Any action, with equal chances
    Random,
    /// The shortest safe path to the nearest apple
    Greedy,
    /// A Hamiltonian cycle with shortcuts
    Cycle,
    /// Clears or fills the board in few steps
    Expert,
}

impl AgentKind {
    /// A bound on the memory that it takes to play on a board of this size.
    pub fn memory_bytes(self, size: u16) -> u64 {
        let cell_bytes = match self {
            Self::Random | Self::Cycle => 0,
            Self::Greedy => 32,
            Self::Expert => 96,
        };
        cell_bytes * u64::from(size + 2).pow(2)
    }
}

/// Any built-in agent.
#[derive(Clone, Serialize, Deserialize)]
pub enum AnyAgent {
    Random(Random),
    Greedy(Greedy),
    Cycle(Cycle),
    Expert(Box<Expert>),
}

impl AnyAgent {
    pub fn new(kind: AgentKind, config: &Config) -> Self {
        match kind {
            AgentKind::Random => Self::Random(Random::new(config.actions)),
            AgentKind::Greedy => Self::Greedy(Greedy::new(config)),
            AgentKind::Cycle => Self::Cycle(Cycle::new(config)),
            AgentKind::Expert => Self::Expert(Box::new(Expert::new(config))),
        }
    }

    pub fn agent(&mut self) -> &mut dyn Agent {
        match self {
            Self::Random(agent) => agent,
            Self::Greedy(agent) => agent,
            Self::Cycle(agent) => agent,
            Self::Expert(agent) => &mut **agent,
        }
    }
}
