//! A world's action and its observations, as the protocol's tensors and specs.

use std::collections::BTreeMap;

use super::proto::tensor::{self, Payload};
use super::proto::{ActionObservationSpecs, DataType, Tensor, TensorSpec, tensor_spec};
use crate::env::{Actions, Batch, Config, Dtype, Error, InfoColumn};
use crate::game::Heading;

const ACTION_UID: u64 = 1;

/// What an agent can ask to see.
#[derive(Clone, Copy)]
pub enum Observable {
    Observation,
    Reward,
    Discount,
    Info(InfoColumn),
    ActionMask,
}

pub fn specs(config: &Config) -> ActionObservationSpecs {
    let action = spec("action", &[], Some(0), Some(config.actions.count() as i32 - 1));
    let observations = Observable::all().map(|(uid, one)| (uid, one.spec(config))).collect();
    ActionObservationSpecs { actions: [(ACTION_UID, action)].into(), observations }
}

/// The protocol lets a step leave any action out. The snake then keeps its `heading`.
pub fn action(
    tensors: &BTreeMap<u64, Tensor>,
    actions: Actions,
    heading: Heading,
) -> Result<u8, Error> {
    if let Some(uid) = tensors.keys().find(|&&uid| uid != ACTION_UID) {
        return Err(Error::Invalid(format!("the only action has the UID {ACTION_UID}, not {uid}")));
    }
    match tensors.get(&ACTION_UID).map(|tensor| (&tensor.payload, &tensor.shape[..])) {
        None => Ok(actions.towards(heading, heading)),
        Some((Some(Payload::Int32s(one)), [])) if one.array.len() == 1 => {
            Ok(actions.pack(&one.array)?[0])
        }
        Some(_) => Err(Error::Invalid("the action must be an int32 scalar".into())),
    }
}

impl Observable {
    /// Each with its UID.
    fn all() -> impl Iterator<Item = (u64, Self)> {
        let first = [Self::Observation, Self::Reward, Self::Discount].into_iter();
        (1..).zip(first.chain(InfoColumn::ALL.map(Self::Info)).chain([Self::ActionMask]))
    }

    /// Each once, however often it is asked for.
    pub fn requested(uids: &[u64]) -> Result<Vec<(u64, Self)>, Error> {
        let last = Self::all().count() as u64;
        if let Some(uid) = uids.iter().find(|uid| !(1..=last).contains(uid)) {
            let problem = format!("an observation's UID must be from 1 to {last}, not {uid}");
            return Err(Error::Invalid(problem));
        }
        Ok(Self::all().filter(|(uid, _)| uids.contains(uid)).collect())
    }

    fn spec(self, config: &Config) -> TensorSpec {
        match self {
            Self::Observation => {
                let observation = &config.observation;
                let (shape, (min, max)) = (observation.shape(config.size), observation.bounds());
                match observation.dtype() {
                    Dtype::Uint8 => spec("observation", &shape, Some(min as u8), Some(max as u8)),
                    Dtype::Float32 => spec("observation", &shape, Some(min), Some(max)),
                }
            }
            Self::Reward => spec::<f64>("reward", &[], None, None),
            Self::Discount => spec::<f64>("discount", &[], Some(0.0), Some(1.0)),
            Self::Info(column) => {
                let (min, max) = column.bounds(config.size);
                spec(column.name(), &[], Some(min), max)
            }
            Self::ActionMask => {
                spec::<i8>("action_mask", &[config.actions.count()], Some(0), Some(1))
            }
        }
    }

    /// Reads it from a batch of one env.
    pub fn tensor(self, config: &Config, batch: &Batch) -> Tensor {
        let floats = batch.observations.as_chunks().0.iter().copied().map(f32::from_le_bytes);
        let payload = match self {
            Self::Observation => match config.observation.dtype() {
                Dtype::Uint8 => u8::payload(batch.observations.clone()),
                Dtype::Float32 => f32::payload(floats),
            },
            Self::Reward => f64::payload([batch.rewards[0]]),
            Self::Discount => f64::payload([if batch.terminated[0] { 0.0 } else { 1.0 }]),
            Self::Info(column) => i64::payload([batch.info[column][0]]),
            Self::ActionMask => i8::payload(batch.action_mask.clone()),
        };
        Tensor { shape: self.spec(config).shape, payload: Some(payload) }
    }
}

fn spec<T: Element>(name: &str, shape: &[usize], min: Option<T>, max: Option<T>) -> TensorSpec {
    let (shape, dtype) = (shape.iter().map(|&axis| axis as i32).collect(), T::DTYPE.into());
    TensorSpec { name: name.into(), shape, dtype, min: min.map(T::bound), max: max.map(T::bound) }
}

trait Element {
    const DTYPE: DataType;

    fn payload(elements: impl IntoIterator<Item = Self>) -> Payload;
    fn bound(self) -> tensor_spec::Value;
}

macro_rules! element {
    ($type:ty, $dtype:ident, $variant:ident, $array:ident, $stored:ty) => {
        impl Element for $type {
            const DTYPE: DataType = DataType::$dtype;

            fn payload(elements: impl IntoIterator<Item = Self>) -> Payload {
                let array = elements.into_iter().map(|element| element as $stored).collect();
                Payload::$variant(tensor::$array { array })
            }

            fn bound(self) -> tensor_spec::Value {
                let array = tensor::$array { array: vec![self as $stored].into() };
                tensor_spec::Value { payload: Some(tensor_spec::value::Payload::$variant(array)) }
            }
        }
    };
}

element!(f32, Float, Floats, FloatArray, f32);
element!(f64, Double, Doubles, DoubleArray, f64);
element!(i8, Int8, Int8s, Int8Array, u8);
element!(i32, Int32, Int32s, Int32Array, i32);
element!(i64, Int64, Int64s, Int64Array, i64);
element!(u8, Uint8, Uint8s, Uint8Array, u8);
