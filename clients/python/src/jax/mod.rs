//! The reset and the step of `dummy_snake.jax`, on arrays that XLA or NumPy holds.

mod xla;

use std::cell::RefCell;

use dummy_snake::env::stateless::{Stepper, TimeSteps};
use dummy_snake::env::{Autoreset, Config, Error, PoolSpec, Settings, Workers};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::convert::{exception, from_python};
pub use xla::xla_handler;

/// A program may step a few kinds of env in turn.
const KEPT_STEPPERS: usize = 4;
/// What loading and saving a state adds to a step.
const STATE_NANOS: u64 = 30;

/// Every call carries this as JSON, so that a compiled program depends on nothing in this process.
#[derive(Serialize, Deserialize)]
struct Description {
    settings: Settings,
    autoreset: bool,
}

/// The description, a state's bytes, the number of actions, and an observation's bounds, shape and dtype.
type Described = (String, usize, usize, (f32, f32, Vec<usize>, &'static str));

#[pyfunction]
pub fn describe_stateless(settings: &Bound<PyAny>, autoreset: bool) -> PyResult<Described> {
    let spec = PoolSpec::new(&from_python(settings)?, 1, Autoreset::Disabled).map_err(exception)?;
    let description = Description { settings: spec.config.settings(), autoreset };
    let json = serde_json::to_string(&description).expect("settings are plain data");
    let (choices, observation) = (spec.config.actions.count(), crate::pool::observation_box(&spec));
    let state_bytes = Stepper::new(spec.config, autoreset).map_err(exception)?.state_bytes;
    Ok((json, state_bytes, choices, observation))
}

/// The way for devices that cannot call us directly. The arrays are those of [`call`], as bytes.
#[pyfunction]
pub fn call_stateless(
    description: &str,
    is_reset: bool,
    inputs: Vec<PyReadonlyArray1<u8>>,
    mut outputs: Vec<PyReadwriteArray1<u8>>,
) -> PyResult<()> {
    let inputs = inputs.iter().map(|array| array.as_slice()).collect::<Result<Vec<_>, _>>()?;
    let outputs = outputs.iter_mut().map(|array| array.as_slice_mut()).collect::<Result<_, _>>()?;
    call(description.as_bytes(), is_reset, &inputs, outputs).map_err(exception)
}

/// A reset takes keys of two words and perhaps levels. A step takes actions, and finds its states in
/// the first output. The outputs are the fields of [`TimeSteps`], in order.
fn call(
    description: &[u8],
    is_reset: bool,
    inputs: &[&[u8]],
    outputs: Vec<&mut [u8]>,
) -> Result<(), Error> {
    let mut all = time_steps(outputs).ok_or_else(misfit)?;
    let count = all.rewards.len();
    let (keys, numbers): (&[[u32; 2]], Option<&[i32]>) = match (is_reset, inputs) {
        (true, [keys]) => (rows(keys, count)?, None),
        (true, [keys, levels]) => (rows(keys, count)?, Some(rows(levels, count)?)),
        (false, [actions]) => (&[], Some(rows(actions, count)?)),
        _ => return Err(misfit()),
    };
    let mut shards = with_stepper(description, |stepper| {
        let nanos = STATE_NANOS + 2 * stepper.config().step_nanos(true);
        let shard_envs = Workers::new(None)?.shard_envs(count, nanos).max(1);
        let shard = |first: usize| {
            let range = first..count.min(first + shard_envs);
            Ok((stepper.take(&mut all, range.len()).ok_or_else(misfit)?, range, Ok(())))
        };
        (0..count).step_by(shard_envs).map(shard).collect::<Result<Vec<_>, Error>>()
    })?;
    (all.states.is_empty() && all.observations.is_empty()).then_some(()).ok_or_else(misfit)?;
    Workers::run(&mut shards, |(out, range, result)| {
        let numbers = numbers.map(|numbers| &numbers[range.clone()]);
        *result = with_stepper(description, |stepper| match numbers {
            Some(actions) if !is_reset => stepper.step(actions, out),
            levels => {
                let seed = |&[high, low]: &[u32; 2]| u64::from(high) << 32 | u64::from(low);
                stepper.reset(keys[range.clone()].iter().map(seed), levels, out)
            }
        });
    });
    shards.into_iter().try_for_each(|(_, _, result)| result)
}

fn misfit() -> Error {
    Error::Invalid("the arrays do not fit the env".into())
}

fn rows<T: bytemuck::Pod>(bytes: &[u8], count: usize) -> Result<&[T], Error> {
    let rows = if bytes.is_empty() { Some(&[][..]) } else { bytemuck::try_cast_slice(bytes).ok() };
    rows.filter(|rows| rows.len() == count).ok_or_else(misfit)
}

fn time_steps(outputs: Vec<&mut [u8]>) -> Option<TimeSteps<'_>> {
    fn cast<T: bytemuck::Pod>(bytes: &mut [u8]) -> Option<&mut [T]> {
        if bytes.is_empty() { Some(&mut []) } else { bytemuck::try_cast_slice_mut(bytes).ok() }
    }
    let mut outputs = outputs.into_iter();
    Some(TimeSteps {
        states: outputs.next()?,
        observations: outputs.next()?,
        final_observations: outputs.next()?,
        rewards: cast(outputs.next()?)?,
        discounts: cast(outputs.next()?)?,
        step_types: cast(outputs.next()?)?,
        infos: cast(outputs.next()?)?,
        final_infos: cast(outputs.next()?)?,
        action_masks: cast(outputs.next()?)?,
    })
}

fn with_stepper<T>(
    description: &[u8],
    work: impl FnOnce(&mut Stepper) -> Result<T, Error>,
) -> Result<T, Error> {
    thread_local! {
        static STEPPERS: RefCell<Vec<(Vec<u8>, Stepper)>> = const { RefCell::new(Vec::new()) };
    }
    STEPPERS.with_borrow_mut(|kept| {
        if let Some((_, stepper)) = kept.iter_mut().find(|(known, _)| known == description) {
            return work(stepper);
        }
        let Description { settings, autoreset } =
            serde_json::from_slice(description).map_err(|_| misfit())?;
        kept.truncate(KEPT_STEPPERS - 1);
        kept.insert(0, (description.into(), Stepper::new(Config::new(&settings)?, autoreset)?));
        work(&mut kept[0].1)
    })
}
