//! What an agent can ask to see: the spec of each, and its tensor.

use std::collections::{BTreeMap, BTreeSet};

use super::proto::{Tensor, TensorSpec};
use super::tensor::{Element, spec};
use crate::env::{Batch, Config, Dtype, Error};
use crate::game::Ending;

/// Numbered by their UIDs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Observable {
    Observation = 1,
    Reward,
    Discount,
    Time,
    Length,
    Level,
    Ending,
    ActionMask,
}

impl Observable {
    const ALL: [Self; 8] = [
        Self::Observation,
        Self::Reward,
        Self::Discount,
        Self::Time,
        Self::Length,
        Self::Level,
        Self::Ending,
        Self::ActionMask,
    ];

    pub fn uid(self) -> u64 {
        self as u64
    }

    /// Each once, however often it is asked for.
    pub fn requested(uids: &[u64]) -> Result<BTreeSet<Self>, Error> {
        let mut requested = BTreeSet::new();
        for &uid in uids {
            let known = Self::ALL.into_iter().find(|known| known.uid() == uid);
            requested.insert(known.ok_or_else(|| {
                let last = Self::ALL.len();
                Error::Invalid(format!("an observation's UID must be from 1 to {last}, not {uid}"))
            })?);
        }
        Ok(requested)
    }

    pub fn specs(config: &Config) -> BTreeMap<u64, TensorSpec> {
        Self::ALL.map(|observable| (observable.uid(), observable.spec(config))).into()
    }

    fn shape(self, config: &Config) -> Vec<i32> {
        match self {
            Self::Observation => {
                config.observation.shape(config.size).iter().map(|&axis| axis as i32).collect()
            }
            Self::ActionMask => vec![config.actions.count() as i32],
            _ => Vec::new(),
        }
    }

    fn spec(self, config: &Config) -> TensorSpec {
        let shape = self.shape(config);
        match self {
            Self::Observation => {
                let (min, max) = config.observation.bounds();
                match config.observation.dtype() {
                    Dtype::Uint8 => spec("observation", shape, Some(min as u8), Some(max as u8)),
                    Dtype::Float32 => spec("observation", shape, Some(min), Some(max)),
                }
            }
            Self::Reward => spec::<f64>("reward", shape, None, None),
            Self::Discount => spec::<f64>("discount", shape, Some(0.0), Some(1.0)),
            Self::Time => spec::<i64>("time", shape, Some(0), None),
            Self::Length => spec("length", shape, Some(1), Some(i64::from(config.size).pow(2))),
            Self::Level => spec::<i64>("level", shape, Some(0), None),
            Self::Ending => spec("ending", shape, Some(0), Some(Ending::ALL.len() as i64 - 1)),
            Self::ActionMask => spec::<i8>("action_mask", shape, Some(0), Some(1)),
        }
    }

    /// Reads it from a batch of one env.
    pub fn tensor(self, config: &Config, batch: &Batch) -> Tensor {
        let payload = match self {
            Self::Observation => match config.observation.dtype() {
                Dtype::Uint8 => u8::payload(batch.observations.clone()),
                Dtype::Float32 => {
                    let elements = batch.observations.as_chunks().0.iter();
                    f32::payload(elements.map(|&bytes| f32::from_le_bytes(bytes)).collect())
                }
            },
            Self::Reward => f64::payload(batch.rewards.clone()),
            Self::Discount => f64::payload(vec![if batch.terminated[0] { 0.0 } else { 1.0 }]),
            Self::Time => i64::payload(batch.time.clone()),
            Self::Length => i64::payload(batch.length.clone()),
            Self::Level => i64::payload(batch.level.clone()),
            Self::Ending => i64::payload(batch.ending.clone()),
            Self::ActionMask => i8::payload(batch.action_mask.clone()),
        };
        Tensor { shape: self.shape(config), payload: Some(payload) }
    }
}
