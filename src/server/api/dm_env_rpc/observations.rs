//! What an agent can ask to see: the spec of each, and its tensor.

use std::collections::{BTreeMap, BTreeSet};

use super::proto::{Tensor, TensorSpec};
use super::tensor::{Element, spec};
use crate::env::{Batch, Config, Dtype, Error, InfoColumn};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Observable {
    Observation,
    Reward,
    Discount,
    Info(InfoColumn),
    ActionMask,
}

impl Observable {
    /// In the order of their UIDs, from 1.
    fn all() -> impl Iterator<Item = Self> {
        let info = InfoColumn::ALL.map(Self::Info);
        [Self::Observation, Self::Reward, Self::Discount]
            .into_iter()
            .chain(info)
            .chain([Self::ActionMask])
    }

    pub fn uid(self) -> u64 {
        1 + Self::all().take_while(|&earlier| earlier != self).count() as u64
    }

    /// Each once, however often it is asked for.
    pub fn requested(uids: &[u64]) -> Result<BTreeSet<Self>, Error> {
        let mut requested = BTreeSet::new();
        for &uid in uids {
            let known = Self::all().zip(1..).find_map(|(known, its)| (its == uid).then_some(known));
            requested.insert(known.ok_or_else(|| {
                let last = Self::all().count();
                Error::Invalid(format!("an observation's UID must be from 1 to {last}, not {uid}"))
            })?);
        }
        Ok(requested)
    }

    pub fn specs(config: &Config) -> BTreeMap<u64, TensorSpec> {
        (1..).zip(Self::all().map(|observable| observable.spec(config))).collect()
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
            Self::Info(column) => {
                let (min, max) = column.bounds(config.size);
                spec(column.name(), shape, Some(min), max)
            }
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
            Self::Info(column) => i64::payload(batch.info[column].clone()),
            Self::ActionMask => i8::payload(batch.action_mask.clone()),
        };
        Tensor { shape: self.shape(config), payload: Some(payload) }
    }
}
