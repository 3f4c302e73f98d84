//! What a reset or a step returns, for a vector env and for a single one.

use dummy_snake::env::{Dtype, Finals, InfoColumn, PoolSpec, Rows};
use numpy::PyArray1;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::array_pool::{Array, ArrayPool, UnsharedArray, take_each};
use crate::infos::{InfoArrays, InfoPool, Integers, info_keys, mark};

pub type VectorStep<'py> =
    (Bound<'py, PyAny>, Array<'py, f64>, Array<'py, bool>, Array<'py, bool>, Bound<'py, PyDict>);
pub type SingleStep<'py> = (Bound<'py, PyAny>, f64, bool, bool, Bound<'py, PyDict>);

enum ObservationPool {
    Uint8(ArrayPool<u8>),
    Float32(ArrayPool<f32>),
}

enum Observations {
    Uint8(UnsharedArray<u8>),
    Float32(UnsharedArray<f32>),
}

impl ObservationPool {
    /// `leading` is the axes before those of one observation.
    fn new(spec: &PoolSpec, leading: &[usize]) -> Self {
        let observation = &spec.config.observation;
        let shape = [leading, &observation.shape(spec.config.size)].concat();
        match observation.dtype() {
            Dtype::Uint8 => Self::Uint8(ArrayPool::new(&shape)),
            Dtype::Float32 => Self::Float32(ArrayPool::new(&shape)),
        }
    }

    fn take(&mut self, py: Python) -> PyResult<Observations> {
        match self {
            Self::Uint8(pool) => pool.take(py).map(Observations::Uint8),
            Self::Float32(pool) => pool.take(py).map(Observations::Float32),
        }
    }
}

impl Observations {
    fn bytes(&mut self) -> &mut [u8] {
        match self {
            Self::Uint8(array) => array.slice(),
            Self::Float32(array) => bytemuck::cast_slice_mut(array.slice()),
        }
    }

    fn share(self, py: Python<'_>) -> Bound<'_, PyAny> {
        match self {
            Self::Uint8(array) => array.share(py).into_any(),
            Self::Float32(array) => array.share(py).into_any(),
        }
    }
}

/// The arrays of one call of a vector env, until Python gets them.
pub struct BatchArrays {
    observations: Observations,
    rewards: UnsharedArray<f64>,
    flags: [UnsharedArray<bool>; 2],
    pub info: InfoArrays,
}

impl BatchArrays {
    pub fn rows(&mut self) -> Rows<'_> {
        let [terminated, truncated] = self.flags.each_mut().map(|flags| flags.fill(false));
        Rows {
            observations: self.observations.bytes(),
            rewards: self.rewards.slice(),
            terminated,
            truncated,
            info: self.info.numbers.each_mut().map(UnsharedArray::slice),
            action_mask: self.info.action_mask.slice(),
        }
    }

    pub fn rewards(&mut self) -> &[f64] {
        self.rewards.slice()
    }

    /// With `chosen`, the info is of those envs only.
    pub fn share<'py>(
        mut self,
        py: Python<'py>,
        chosen: Option<&[usize]>,
    ) -> PyResult<VectorStep<'py>> {
        let info = match chosen {
            None => self.info.of_all(py)?,
            Some(indices) => {
                let rows = self.info.rows(indices);
                self.info.of_some(py, indices, &rows)?
            }
        };
        let [terminated, truncated] = self.flags.map(|flags| flags.share(py));
        Ok((self.observations.share(py), self.rewards.share(py), terminated, truncated, info))
    }
}

pub struct VectorArrays {
    observations: ObservationPool,
    rewards: ArrayPool<f64>,
    flags: [ArrayPool<bool>; 2],
    info: InfoPool,
    final_info: InfoPool,
    final_masks: [ArrayPool<bool>; 2],
}

impl VectorArrays {
    pub fn new(spec: &PoolSpec) -> Self {
        let column = [spec.num_envs];
        Self {
            observations: ObservationPool::new(spec, &column),
            rewards: ArrayPool::new(&column),
            flags: std::array::from_fn(|_| ArrayPool::new(&column)),
            info: InfoPool::new(spec),
            final_info: InfoPool::new(spec),
            final_masks: std::array::from_fn(|_| ArrayPool::new(&column)),
        }
    }

    pub fn take(&mut self, py: Python) -> PyResult<BatchArrays> {
        Ok(BatchArrays {
            observations: self.observations.take(py)?,
            rewards: self.rewards.take(py)?,
            flags: take_each(py, &mut self.flags)?,
            info: self.info.take(py)?,
        })
    }

    /// Adds the ends of the episodes that same-step autoreset replaced, if any.
    pub fn add_finals(
        &mut self,
        info: &Bound<PyDict>,
        spec: &PoolSpec,
        finals: &Finals,
    ) -> PyResult<()> {
        let (py, indices) = (info.py(), &finals.indices[..]);
        if indices.is_empty() {
            return Ok(());
        }
        let mut by_env: Vec<_> = (0..spec.num_envs).map(|_| py.None()).collect();
        for (&index, observation) in
            indices.iter().zip(observations_array(py, spec, finals)?.try_iter()?)
        {
            by_env[index] = observation?.unbind();
        }
        let [observations_mask, info_mask] =
            take_each(py, &mut self.final_masks)?.map(|mut mask| {
                mark(&mut mask, indices);
                mask.share(py)
            });
        info.set_item(intern!(py, "final_obs"), PyArray1::from_vec(py, by_env))?;
        info.set_item(intern!(py, "_final_obs"), observations_mask)?;
        let final_info = self.final_info.take(py)?.of_some(py, indices, &finals.infos)?;
        info.set_item(intern!(py, "final_info"), final_info)?;
        info.set_item(intern!(py, "_final_info"), info_mask)
    }
}

/// The last observations of the episodes that same-step autoreset replaced.
pub fn observations_array<'py>(
    py: Python<'py>,
    spec: &PoolSpec,
    finals: &Finals,
) -> PyResult<Bound<'py, PyAny>> {
    let mut observations = ObservationPool::new(spec, &[finals.indices.len()]).take(py)?;
    observations.bytes().copy_from_slice(&finals.observations);
    Ok(observations.share(py))
}

/// A single env has plain numbers where a vector has arrays.
pub struct SingleArrays {
    observation: ObservationPool,
    action_mask: ArrayPool<i8>,
    integers: Integers,
}

impl SingleArrays {
    pub fn new(spec: &PoolSpec) -> Self {
        let action_mask = ArrayPool::new(&[spec.config.actions.count()]);
        Self {
            observation: ObservationPool::new(spec, &[]),
            action_mask,
            integers: Integers::default(),
        }
    }

    /// What `call` writes into the rows.
    pub fn filled<'py>(
        &mut self,
        py: Python<'py>,
        call: impl FnOnce(Rows) -> PyResult<()>,
    ) -> PyResult<SingleStep<'py>> {
        let (mut observation, mut mask) = (self.observation.take(py)?, self.action_mask.take(py)?);
        let (mut reward, mut terminated, mut truncated) = ([0.0], [false], [false]);
        let mut numbers = InfoColumn::ALL.map(|_| 0);
        call(Rows {
            observations: observation.bytes(),
            rewards: &mut reward,
            terminated: &mut terminated,
            truncated: &mut truncated,
            info: numbers.each_mut().map(std::slice::from_mut),
            action_mask: mask.slice(),
        })?;
        let (info, keys) = (PyDict::new(py), info_keys(py));
        for ([key, _], number) in keys.iter().zip(numbers) {
            info.set_item(key, self.integers.get(py, number)?)?;
        }
        info.set_item(&keys[numbers.len()][0], mask.share(py))?;
        Ok((observation.share(py), reward[0], terminated[0], truncated[0], info))
    }
}
