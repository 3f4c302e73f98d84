//! Infos in Gymnasium's form. Those of a vector have an array a key, and a mask beside each.

use dummy_snake::env::{Info, InfoColumn, InfoColumns, PoolSpec};
use numpy::{Element, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};

use crate::array_pool::{ArrayPool, UnsharedArray, take_each};

/// The columns, and then the action mask.
const KEYS: usize = InfoColumn::ALL.len() + 1;
/// Enough for the times and lengths of most episodes.
const KEPT_INTEGERS: usize = 256;

pub fn info_names() -> impl Iterator<Item = &'static str> {
    InfoColumn::ALL.into_iter().map(InfoColumn::name).chain(["action_mask"])
}

/// The keys of an info, each with the key of its mask.
pub fn info_keys(py: Python<'_>) -> &[[Py<PyString>; 2]] {
    static INTERNED: PyOnceLock<Vec<[Py<PyString>; 2]>> = PyOnceLock::new();
    let keys =
        |name| ["", "_"].map(|prefix| PyString::intern(py, &format!("{prefix}{name}")).into());
    INTERNED.get_or_init(py, || info_names().map(keys).collect())
}

/// Makes NumPy's integers, which trainers such as TorchRL need in the info of a single env. Making
/// four takes longer than a step, and they never change, so the recent ones are kept.
#[derive(Default)]
pub struct Integers(Vec<Option<(i64, Py<PyAny>)>>);

impl Integers {
    pub fn get(&mut self, py: Python, value: i64) -> PyResult<&Py<PyAny>> {
        static ZERO: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let int64_zero = || py.import("numpy")?.call_method0("int64").map(Bound::unbind);
        self.0.resize_with(KEPT_INTEGERS, || None);
        let slot = &mut self.0[value as usize % KEPT_INTEGERS];
        let kept = match slot.take().filter(|&(kept, _)| kept == value) {
            Some(kept) => kept,
            // Adding is several times as fast as calling `numpy.int64`.
            None => (value, ZERO.get_or_try_init(py, int64_zero)?.bind(py).add(value)?.unbind()),
        };
        Ok(&slot.insert(kept).1)
    }
}

pub struct InfoPool {
    numbers: InfoColumns<ArrayPool<i64>>,
    action_mask: ArrayPool<i8>,
    masks: [ArrayPool<bool>; KEYS],
    choices: usize,
}

pub struct InfoArrays {
    pub numbers: InfoColumns<UnsharedArray<i64>>,
    pub action_mask: UnsharedArray<i8>,
    masks: [UnsharedArray<bool>; KEYS],
    choices: usize,
}

impl InfoPool {
    pub fn new(spec: &PoolSpec) -> Self {
        let choices = spec.config.actions.count();
        Self {
            numbers: std::array::from_fn(|_| ArrayPool::new(&[spec.num_envs])),
            action_mask: ArrayPool::new(&[spec.num_envs, choices]),
            masks: std::array::from_fn(|_| ArrayPool::new(&[spec.num_envs])),
            choices,
        }
    }

    pub fn take(&mut self, py: Python) -> PyResult<InfoArrays> {
        Ok(InfoArrays {
            numbers: take_each(py, &mut self.numbers)?,
            action_mask: self.action_mask.take(py)?,
            masks: take_each(py, &mut self.masks)?,
            choices: self.choices,
        })
    }
}

impl InfoArrays {
    /// The infos of these envs, as the arrays have them now.
    pub fn rows(&mut self, indices: &[usize]) -> Vec<Info> {
        let numbers = self.numbers.each_mut().map(UnsharedArray::slice);
        let masks = self.action_mask.slice();
        let row = |&index: &usize| Info {
            numbers: numbers.each_ref().map(|column| column[index]),
            action_mask: std::array::from_fn(|action| {
                masks.get(index * self.choices + action).copied().unwrap_or(0)
            }),
        };
        indices.iter().map(row).collect()
    }

    /// Copies the rows of these envs into the arrays of another info.
    pub fn copy_rows(&mut self, indices: &[usize], to: &Bound<PyAny>) -> PyResult<()> {
        fn copy<T: Element + Copy>(
            from: &[T],
            indices: &[usize],
            width: usize,
            to: Bound<PyAny>,
        ) -> PyResult<()> {
            let mut to: PyReadwriteArrayDyn<T> = to.extract()?;
            let (to, rows) = (
                to.as_slice_mut()?,
                indices.iter().map(|index| index * width..(index + 1) * width),
            );
            rows.for_each(|row| to[row.clone()].copy_from_slice(&from[row]));
            Ok(())
        }
        let keys = info_keys(to.py());
        for ([key, _], column) in keys.iter().zip(&mut self.numbers) {
            copy(column.slice(), indices, 1, to.get_item(key)?)?;
        }
        copy(self.action_mask.slice(), indices, self.choices, to.get_item(&keys[KEYS - 1][0])?)
    }

    /// An info of every env, from arrays that have been filled.
    pub fn of_all(mut self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        self.masks.iter_mut().for_each(|mask| _ = mask.fill(true));
        self.into_dict(py)
    }

    /// An info in which only these envs have rows, and all else is zero.
    pub fn of_some<'py>(
        mut self,
        py: Python<'py>,
        indices: &[usize],
        infos: &[Info],
    ) -> PyResult<Bound<'py, PyDict>> {
        let mut numbers = self.numbers.each_mut().map(|array| array.fill(0));
        let masks = self.action_mask.fill(0);
        for (&index, info) in indices.iter().zip(infos) {
            numbers.iter_mut().zip(info.numbers).for_each(|(to, from)| to[index] = from);
            let mask = masks[index * self.choices..][..self.choices].iter_mut();
            mask.zip(info.action_mask).for_each(|(to, from)| *to = from);
        }
        self.masks.iter_mut().for_each(|mask| mark(mask, indices));
        self.into_dict(py)
    }

    fn into_dict(self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        let info = PyDict::new(py);
        let values = self.numbers.into_iter().map(|array| array.share(py).into_any());
        let values = values.chain([self.action_mask.share(py).into_any()]);
        for (([key, mask_key], value), mask) in info_keys(py).iter().zip(values).zip(self.masks) {
            info.set_item(key, value)?;
            info.set_item(mask_key, mask.share(py))?;
        }
        Ok(info)
    }
}

/// Makes a mask true for these envs alone.
pub fn mark(mask: &mut UnsharedArray<bool>, indices: &[usize]) {
    let mask = mask.fill(false);
    indices.iter().for_each(|&index| mask[index] = true);
}
