//! What a reset or a step returns, for a vector env and for a single one.

use dummy_snake::env::{Dtype, Finals, PoolSpec, Rows};
use numpy::PyArray1;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::infos::{InfoArrays, InfoStock, info_keys, mark};
use crate::stock::{Array, Fresh, Stock};

pub type VectorStep<'py> =
    (Bound<'py, PyAny>, Array<'py, f64>, Array<'py, bool>, Array<'py, bool>, Bound<'py, PyDict>);
pub type SingleStep<'py> = (Bound<'py, PyAny>, f64, bool, bool, Bound<'py, PyDict>);

enum ObservationStock {
    Uint8(Stock<u8>),
    Float32(Stock<f32>),
}

enum Observations<'py> {
    Uint8(Fresh<'py, u8>),
    Float32(Fresh<'py, f32>),
}

impl ObservationStock {
    /// `leading` is the axes before those of one observation.
    fn new(spec: &PoolSpec, leading: &[usize]) -> Self {
        let observation = &spec.config.observation;
        let shape = [leading, &observation.shape(spec.config.size)].concat();
        match observation.dtype() {
            Dtype::Uint8 => Self::Uint8(Stock::new(&shape)),
            Dtype::Float32 => Self::Float32(Stock::new(&shape)),
        }
    }

    fn take<'py>(&mut self, py: Python<'py>) -> Observations<'py> {
        match self {
            Self::Uint8(stock) => Observations::Uint8(stock.take(py)),
            Self::Float32(stock) => Observations::Float32(stock.take(py)),
        }
    }
}

impl<'py> Observations<'py> {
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

pub struct VectorArrays {
    observations: ObservationStock,
    rewards: Stock<f64>,
    flags: [Stock<bool>; 2],
    info: InfoStock,
    final_info: InfoStock,
    final_masks: [Stock<bool>; 2],
}

impl VectorArrays {
    pub fn new(spec: &PoolSpec) -> Self {
        let column = [spec.num_envs];
        Self {
            observations: ObservationStock::new(spec, &column),
            rewards: Stock::new(&column),
            flags: std::array::from_fn(|_| Stock::new(&column)),
            info: InfoStock::new(spec),
            final_info: InfoStock::new(spec),
            final_masks: std::array::from_fn(|_| Stock::new(&column)),
        }
    }

    /// What `call` writes into the rows. With `chosen`, the info is of those envs only.
    pub fn filled<'py, T>(
        &mut self,
        py: Python<'py>,
        chosen: Option<&[usize]>,
        call: impl FnOnce(Rows) -> PyResult<T>,
    ) -> PyResult<(VectorStep<'py>, T)> {
        let (mut observations, mut rewards) = (self.observations.take(py), self.rewards.take(py));
        let [mut terminated, mut truncated] = self.flags.each_mut().map(|stock| stock.take(py));
        let mut info: InfoArrays = self.info.take(py);
        let [time, length, level, ending] = info.numbers.each_mut().map(Fresh::slice);
        let result = call(Rows {
            observations: observations.bytes(),
            rewards: rewards.slice(),
            terminated: terminated.fill(false),
            truncated: truncated.fill(false),
            time,
            length,
            level,
            ending,
            action_mask: info.action_mask.slice(),
        })?;
        let info = match chosen {
            None => info.of_all()?,
            Some(indices) => {
                let rows = info.rows(indices);
                info.of_some(indices, &rows)?
            }
        };
        Ok(((observations.into_any(), rewards.0, terminated.0, truncated.0, info), result))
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
        let mut observations = ObservationStock::new(spec, &[indices.len()]).take(py);
        observations.bytes().copy_from_slice(&finals.observations);
        let mut by_env: Vec<_> = (0..spec.num_envs).map(|_| py.None()).collect();
        for (&index, observation) in indices.iter().zip(observations.into_any().try_iter()?) {
            by_env[index] = observation?.unbind();
        }
        let mut masks = self.final_masks.each_mut().map(|stock| stock.take(py));
        masks.iter_mut().for_each(|mask| mark(mask, indices));
        info.set_item(intern!(py, "final_obs"), PyArray1::from_vec(py, by_env))?;
        info.set_item(intern!(py, "_final_obs"), &masks[0].0)?;
        let final_info = self.final_info.take(py).of_some(indices, &finals.infos)?;
        info.set_item(intern!(py, "final_info"), final_info)?;
        info.set_item(intern!(py, "_final_info"), &masks[1].0)
    }
}

/// A single env has plain numbers where a vector has arrays.
pub struct SingleArrays {
    observation: ObservationStock,
    action_mask: Stock<i8>,
}

impl SingleArrays {
    pub fn new(spec: &PoolSpec) -> Self {
        let action_mask = Stock::new(&[spec.config.actions.count()]);
        Self { observation: ObservationStock::new(spec, &[]), action_mask }
    }

    pub fn filled<'py>(
        &mut self,
        py: Python<'py>,
        call: impl FnOnce(Rows) -> PyResult<()>,
    ) -> PyResult<SingleStep<'py>> {
        let (mut observation, mut mask) = (self.observation.take(py), self.action_mask.take(py));
        let (mut reward, mut terminated, mut truncated) = ([0.0], [false], [false]);
        let mut numbers = [[0]; 4];
        let [time, length, level, ending] = &mut numbers;
        call(Rows {
            observations: observation.bytes(),
            rewards: &mut reward,
            terminated: &mut terminated,
            truncated: &mut truncated,
            time,
            length,
            level,
            ending,
            action_mask: mask.slice(),
        })?;
        let info = PyDict::new(py);
        let [keys @ .., [mask_key, _]] = info_keys(py);
        keys.iter().zip(numbers).try_for_each(|([key, _], [number])| info.set_item(key, number))?;
        info.set_item(mask_key, mask.0)?;
        Ok((observation.into_any(), reward[0], terminated[0], truncated[0], info))
    }
}
