//! The NumPy arrays that a call returns.

use dummy_snake::env::{Dtype, Finals, Info, PoolSpec, Rows};
use numpy::{Element, IntoPyArray, PyArrayDyn, PyArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

type Array<'py, T> = Bound<'py, PyArrayDyn<T>>;

/// An array that Python has not seen yet, so that Rust may fill it with the GIL released.
struct Fresh<'py, T>(Array<'py, T>);

impl<'py, T: Element + bytemuck::Pod> Fresh<'py, T> {
    fn unset(py: Python<'py>, shape: &[usize]) -> Self {
        // SAFETY: every bit pattern is a valid `T`, and a pool overwrites all of its rows before
        // Python gets them. Zeroing first makes a step of 4,096 windows a tenth slower.
        Self(unsafe { PyArrayDyn::new(py, shape, false) })
    }
}

impl<'py, T: Element> Fresh<'py, T> {
    fn zeros(py: Python<'py>, shape: &[usize]) -> Self {
        Self(PyArrayDyn::zeros(py, shape, false))
    }

    fn slice(&mut self) -> &mut [T] {
        // SAFETY: this is the only reference to the array. The checked borrow goes through a
        // global table, which makes a step of 16 envs a fifth slower.
        unsafe { self.0.as_slice_mut() }.expect("a new array is contiguous")
    }
}

enum Observations<'py> {
    Uint8(Fresh<'py, u8>),
    Float32(Fresh<'py, f32>),
}

impl<'py> Observations<'py> {
    /// `leading` is the axes before those of one observation.
    fn unset(py: Python<'py>, spec: &PoolSpec, leading: &[usize]) -> Self {
        let observation = &spec.config.observation;
        let shape = [leading, &observation.shape(spec.config.size)].concat();
        match observation.dtype() {
            Dtype::Uint8 => Self::Uint8(Fresh::unset(py, &shape)),
            Dtype::Float32 => Self::Float32(Fresh::unset(py, &shape)),
        }
    }

    fn bytes(&mut self) -> &mut [u8] {
        match self {
            Self::Uint8(array) => array.slice(),
            Self::Float32(array) => bytemuck::cast_slice_mut(array.slice()),
        }
    }

    fn into_any(self) -> Bound<'py, PyAny> {
        match self {
            Self::Uint8(array) => array.0.into_any(),
            Self::Float32(array) => array.0.into_any(),
        }
    }
}

/// The keys of an info, each with the key of its mask in a vector's info.
fn info_keys(py: Python<'_>) -> [[&Bound<'_, PyString>; 2]; 5] {
    [
        [intern!(py, "time"), intern!(py, "_time")],
        [intern!(py, "length"), intern!(py, "_length")],
        [intern!(py, "level"), intern!(py, "_level")],
        [intern!(py, "ending"), intern!(py, "_ending")],
        [intern!(py, "action_mask"), intern!(py, "_action_mask")],
    ]
}

pub type VectorStep<'py> =
    (Bound<'py, PyAny>, Array<'py, f64>, Array<'py, bool>, Array<'py, bool>, Bound<'py, PyDict>);
pub type SingleStep<'py> = (Bound<'py, PyAny>, f64, bool, bool, Bound<'py, PyDict>);
/// The envs, their last observations, and their last infos by key.
pub type FinalRows<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyDict>);

/// What a vector env returns.
pub struct VectorArrays<'py> {
    observations: Observations<'py>,
    rewards: Fresh<'py, f64>,
    flags: [Fresh<'py, bool>; 2],
    numbers: [Fresh<'py, i64>; 4],
    action_mask: Fresh<'py, i8>,
    info_masks: [Fresh<'py, bool>; 5],
}

impl<'py> VectorArrays<'py> {
    pub fn new(py: Python<'py>, spec: &PoolSpec) -> Self {
        let column = [spec.num_envs];
        Self {
            observations: Observations::unset(py, spec, &column),
            rewards: Fresh::unset(py, &column),
            flags: std::array::from_fn(|_| Fresh::zeros(py, &column)),
            numbers: std::array::from_fn(|_| Fresh::unset(py, &column)),
            action_mask: Fresh::unset(py, &[spec.num_envs, spec.config.actions.count()]),
            info_masks: std::array::from_fn(|_| {
                let mut everywhere = Fresh::zeros(py, &column);
                everywhere.slice().fill(true);
                everywhere
            }),
        }
    }

    pub fn rows(&mut self) -> Rows<'_> {
        let [terminated, truncated] = self.flags.each_mut().map(Fresh::slice);
        let [time, length, level, ending] = self.numbers.each_mut().map(Fresh::slice);
        let (observations, rewards, action_mask) =
            (self.observations.bytes(), self.rewards.slice(), self.action_mask.slice());
        Rows {
            observations,
            rewards,
            terminated,
            truncated,
            time,
            length,
            level,
            ending,
            action_mask,
        }
    }

    pub fn finish(self) -> PyResult<VectorStep<'py>> {
        let py = self.rewards.0.py();
        let info = PyDict::new(py);
        let values = self
            .numbers
            .map(|array| array.0.into_any())
            .into_iter()
            .chain([self.action_mask.0.into_any()]);
        for (([key, mask_key], value), mask) in
            info_keys(py).into_iter().zip(values).zip(self.info_masks)
        {
            info.set_item(key, value)?;
            info.set_item(mask_key, mask.0)?;
        }
        let [terminated, truncated] = self.flags;
        Ok((self.observations.into_any(), self.rewards.0, terminated.0, truncated.0, info))
    }
}

/// What a single env returns: plain numbers where a vector has arrays.
pub struct SingleArrays<'py> {
    observation: Observations<'py>,
    reward: [f64; 1],
    flags: [[bool; 1]; 2],
    numbers: [[i64; 1]; 4],
    action_mask: Fresh<'py, i8>,
}

impl<'py> SingleArrays<'py> {
    pub fn new(py: Python<'py>, spec: &PoolSpec) -> Self {
        Self {
            observation: Observations::unset(py, spec, &[]),
            reward: [0.0],
            flags: [[false]; 2],
            numbers: [[0]; 4],
            action_mask: Fresh::unset(py, &[spec.config.actions.count()]),
        }
    }

    pub fn rows(&mut self) -> Rows<'_> {
        let [terminated, truncated] = &mut self.flags;
        let [time, length, level, ending] = &mut self.numbers;
        let (observations, rewards, action_mask) =
            (self.observation.bytes(), &mut self.reward, self.action_mask.slice());
        Rows {
            observations,
            rewards,
            terminated,
            truncated,
            time,
            length,
            level,
            ending,
            action_mask,
        }
    }

    pub fn finish(self) -> PyResult<SingleStep<'py>> {
        let py = self.action_mask.0.py();
        let info = PyDict::new(py);
        let [keys @ .., [mask_key, _]] = info_keys(py);
        keys.iter()
            .zip(self.numbers)
            .try_for_each(|([key, _], [number])| info.set_item(key, number))?;
        info.set_item(mask_key, self.action_mask.0)?;
        let [[terminated], [truncated]] = self.flags;
        Ok((self.observation.into_any(), self.reward[0], terminated, truncated, info))
    }
}

/// `None` if no episode was replaced.
pub fn final_rows<'py>(
    py: Python<'py>,
    spec: &PoolSpec,
    finals: Finals,
) -> PyResult<Option<FinalRows<'py>>> {
    let (count, choices) = (finals.indices.len(), spec.config.actions.count());
    if count == 0 {
        return Ok(None);
    }
    let mut observations = Observations::unset(py, spec, &[count]);
    observations.bytes().copy_from_slice(&finals.observations);
    let info = PyDict::new(py);
    let [keys @ .., [mask_key, _]] = info_keys(py);
    for ([key, _], column) in keys.iter().zip(Info::columns(&finals.infos)) {
        info.set_item(key, column.into_pyarray(py))?;
    }
    info.set_item(
        mask_key,
        Info::masks(&finals.infos, choices).into_pyarray(py).reshape([count, choices])?,
    )?;
    Ok(Some((finals.indices.into_pyarray(py).into_any(), observations.into_any(), info)))
}
