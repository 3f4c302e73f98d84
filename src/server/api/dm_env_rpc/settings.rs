//! Settings from named tensors. They pass through serde, as Python's keywords do, so the names and
//! types are those of `Settings` itself.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use super::proto::Tensor;
use super::proto::tensor::Payload;
use crate::env::{ApplesSetting, Autoreset, Error, Reset, Start};
use crate::game::SIZE_MAX;
use crate::server::limits::{Need, RequestContext};
use crate::server::pools::NewPool;

pub type Tensors = BTreeMap<String, Tensor>;

/// A request's elements: an apple on every cell, and the other settings. They grow when read.
const ELEMENTS_MAX: usize = 2 * (SIZE_MAX as usize).pow(2) + 64;
/// An element as a JSON value, in its row, and in the buffer that serde tries each form on.
const ELEMENT_BYTES: u64 = 128;
/// One element may stand for a pair. No setting can repeat a value more often.
const REPEATS_MAX: usize = 2;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Choice {
    seed: Option<u64>,
    level: Option<i64>,
    apples: Option<ApplesSetting>,
}

/// The settings of CreateWorld, which are those of an env and its seed.
pub fn of_world(tensors: Tensors, context: &mut RequestContext) -> Result<NewPool, Error> {
    let mut values = read_all(tensors, context)?;
    let Choice { seed, .. } = deserialize(values.remove_entry("seed").into_iter().collect())?;
    let (settings, autoreset) = (deserialize(values)?, Autoreset::Disabled);
    Ok(NewPool { settings, seed, autoreset, ..NewPool::default() })
}

/// The settings of JoinWorld, Reset and ResetWorld, if there are any.
pub fn of_episode(tensors: Tensors, context: &mut RequestContext) -> Result<Option<Reset>, Error> {
    if tensors.is_empty() {
        return Ok(None);
    }
    let Choice { seed, level, apples } = deserialize(read_all(tensors, context)?)?;
    Ok(Some(Reset { seed, starts: vec![Start { level, apples, ..Start::default() }] }))
}

fn deserialize<T: DeserializeOwned>(values: Map<String, Value>) -> Result<T, Error> {
    serde_path_to_error::deserialize(Value::Object(values))
        .map_err(|error| Error::Invalid(error.to_string()))
}

/// A name with a dot, such as `rewards.step`, is the protocol's way to write a mapping.
fn read_all(tensors: Tensors, context: &mut RequestContext) -> Result<Map<String, Value>, Error> {
    let (mut values, mut elements_left) = (Map::new(), ELEMENTS_MAX);
    for (name, tensor) in tensors {
        let invalid = |problem| Error::Invalid(format!("{name}: {problem}"));
        let (count, elements) = elements(tensor.payload).map_err(invalid)?;
        let too_many = || invalid("more elements than any settings have");
        elements_left = elements_left.checked_sub(count).ok_or_else(too_many)?;
        context.reserve(count as u64 * ELEMENT_BYTES, Need::REQUEST)?;
        let elements =
            elements.collect::<Option<_>>().ok_or_else(|| invalid("must be a finite number"))?;
        let value = shaped(elements, &tensor.shape).map_err(invalid)?;
        let (mapping, key) = match name.split_once('.') {
            None => (&mut values, &*name),
            Some((outer, key)) => {
                let mapping = values.entry(outer).or_insert_with(|| Map::new().into());
                let twice = || invalid("the part before the dot is a setting too");
                (mapping.as_object_mut().ok_or_else(twice)?, key)
            }
        };
        mapping.insert(key.into(), value);
    }
    Ok(values)
}

/// Converts them only as they are read.
type Elements = Box<dyn Iterator<Item = Option<Value>>>;

/// A tensor's elements, and their number.
fn elements(payload: Option<Payload>) -> Result<(usize, Elements), &'static str> {
    fn plain(element: impl Into<Value>) -> Option<Value> {
        Some(element.into())
    }
    // `Value::from` would turn the others into null, which means the default.
    fn finite(element: impl Into<f64>) -> Option<Value> {
        Number::from_f64(element.into()).map(Value::Number)
    }
    macro_rules! read {
        ($payload:ident, $convert:expr) => {
            Ok(($payload.array.len(), Box::new($payload.array.into_iter().map($convert))))
        };
    }
    match payload {
        Some(Payload::Floats(payload)) => read!(payload, finite),
        Some(Payload::Doubles(payload)) => read!(payload, finite),
        Some(Payload::Int8s(payload)) => read!(payload, |byte| plain(byte.cast_signed())),
        Some(Payload::Int32s(payload)) => read!(payload, plain),
        Some(Payload::Int64s(payload)) => read!(payload, plain),
        Some(Payload::Uint8s(payload)) => read!(payload, plain),
        Some(Payload::Uint32s(payload)) => read!(payload, plain),
        Some(Payload::Uint64s(payload)) => read!(payload, plain),
        Some(Payload::Bools(payload)) => read!(payload, plain),
        Some(Payload::Strings(payload)) => read!(payload, plain),
        Some(Payload::Protos(_)) | None => Err("must hold numbers, bools or strings"),
    }
}

/// A scalar, a list or a list of lists. A negative axis is as long as the elements require.
fn shaped(mut elements: Vec<Value>, shape: &[i32]) -> Result<Value, &'static str> {
    if shape.len() > 2 {
        return Err("a setting has at most two axes");
    }
    let given = shape.iter().filter_map(|&axis| usize::try_from(axis).ok());
    let inferred_axes = shape.len() - given.clone().count();
    let given_count = given.fold(1, usize::saturating_mul);
    if elements.len() == 1 && (1..=REPEATS_MAX).contains(&given_count) {
        elements = vec![elements.remove(0); given_count];
    }
    let fits = match inferred_axes {
        0 => elements.len() == given_count,
        1 => elements.len().checked_rem(given_count) == Some(0),
        _ => false,
    };
    match *shape {
        _ if !fits => Err("the elements do not fit the shape"),
        [] => Ok(elements.remove(0)),
        [_, columns] if !elements.is_empty() => {
            let columns = usize::try_from(columns).unwrap_or(elements.len() / given_count);
            Ok(elements.chunks(columns).collect())
        }
        _ => Ok(elements.into()),
    }
}
