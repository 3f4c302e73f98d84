//! The infos of a vector env, in Gymnasium's form: an array a key, and a mask beside each.

use dummy_snake::env::{Info, PoolSpec};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::stock::{Fresh, Stock};

/// The keys of an info, each with the key of its mask.
pub fn info_keys(py: Python<'_>) -> [[&Bound<'_, PyString>; 2]; 5] {
    [
        [intern!(py, "time"), intern!(py, "_time")],
        [intern!(py, "length"), intern!(py, "_length")],
        [intern!(py, "level"), intern!(py, "_level")],
        [intern!(py, "ending"), intern!(py, "_ending")],
        [intern!(py, "action_mask"), intern!(py, "_action_mask")],
    ]
}

pub struct InfoStock {
    numbers: [Stock<i64>; 4],
    action_mask: Stock<i8>,
    masks: [Stock<bool>; 5],
    choices: usize,
}

pub struct InfoArrays<'py> {
    pub numbers: [Fresh<'py, i64>; 4],
    pub action_mask: Fresh<'py, i8>,
    masks: [Fresh<'py, bool>; 5],
    choices: usize,
}

impl InfoStock {
    pub fn new(spec: &PoolSpec) -> Self {
        let choices = spec.config.actions.count();
        Self {
            numbers: std::array::from_fn(|_| Stock::new(&[spec.num_envs])),
            action_mask: Stock::new(&[spec.num_envs, choices]),
            masks: std::array::from_fn(|_| Stock::new(&[spec.num_envs])),
            choices,
        }
    }

    pub fn take<'py>(&mut self, py: Python<'py>) -> InfoArrays<'py> {
        InfoArrays {
            numbers: self.numbers.each_mut().map(|stock| stock.take(py)),
            action_mask: self.action_mask.take(py),
            masks: self.masks.each_mut().map(|stock| stock.take(py)),
            choices: self.choices,
        }
    }
}

impl<'py> InfoArrays<'py> {
    /// The infos of these envs, as the arrays have them now.
    pub fn rows(&mut self, indices: &[usize]) -> Vec<Info> {
        let [time, length, level, ending] = self.numbers.each_mut().map(Fresh::slice);
        let masks = self.action_mask.slice();
        let row = |&index: &usize| Info {
            time: time[index],
            length: length[index],
            level: level[index],
            ending: ending[index],
            action_mask: std::array::from_fn(|action| {
                masks.get(index * self.choices + action).copied().unwrap_or(0)
            }),
        };
        indices.iter().map(row).collect()
    }

    /// An info of every env, from arrays that have been filled.
    pub fn of_all(mut self) -> PyResult<Bound<'py, PyDict>> {
        self.masks.iter_mut().for_each(|mask| _ = mask.fill(true));
        self.into_dict()
    }

    /// An info in which only these envs have rows, and all else is zero.
    pub fn of_some(mut self, indices: &[usize], infos: &[Info]) -> PyResult<Bound<'py, PyDict>> {
        let [time, length, level, ending] = self.numbers.each_mut().map(|array| array.fill(0));
        let masks = self.action_mask.fill(0);
        for (&index, info) in indices.iter().zip(infos) {
            (time[index], length[index]) = (info.time, info.length);
            (level[index], ending[index]) = (info.level, info.ending);
            let mask = masks[index * self.choices..][..self.choices].iter_mut();
            mask.zip(info.action_mask).for_each(|(to, from)| *to = from);
        }
        self.masks.iter_mut().for_each(|mask| mark(mask, indices));
        self.into_dict()
    }

    fn into_dict(self) -> PyResult<Bound<'py, PyDict>> {
        let py = self.action_mask.0.py();
        let info = PyDict::new(py);
        let values = self.numbers.iter().map(|array| array.0.as_any());
        let values = values.chain([self.action_mask.0.as_any()]);
        for (([key, mask_key], value), mask) in info_keys(py).iter().zip(values).zip(&self.masks) {
            info.set_item(key, value)?;
            info.set_item(mask_key, &mask.0)?;
        }
        Ok(info)
    }
}

/// Makes a mask true for these envs alone.
pub fn mark(mask: &mut Fresh<bool>, indices: &[usize]) {
    let mask = mask.fill(false);
    indices.iter().for_each(|&index| mask[index] = true);
}
