//! A step in the form that Stable-Baselines3 wants, with what its `Monitor` would add.

use dummy_snake::env::{Finals, InfoColumn, Pool, PoolSpec};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use pyo3::{ffi, intern};

use crate::array_pool::{Array, ArrayPool, UnsharedArray};
use crate::arrays::{VectorArrays, observations_array};
use crate::infos::{Integers, info_keys, mark};
use crate::pool::PyPool;

type Step<'py> =
    (Bound<'py, PyAny>, Array<'py, f32>, Array<'py, bool>, Bound<'py, PyList>, Bound<'py, PyDict>);

/// For a pool with same-step autoreset. It holds only objects to use again, and none of the state.
#[pyclass(name = "Monitor", module = "_dummy_snake.native")]
pub struct PyMonitor {
    arrays: VectorArrays,
    rewards: ArrayPool<f32>,
    dones: ArrayPool<bool>,
    lists: InfoLists,
    integers: Integers,
}

#[pymethods]
impl PyMonitor {
    #[new]
    fn new(pool: &PyPool) -> Self {
        let spec = pool.spec();
        Self {
            arrays: VectorArrays::new(spec),
            rewards: ArrayPool::new(&[spec.num_envs]),
            dones: ArrayPool::new(&[spec.num_envs]),
            lists: InfoLists::default(),
            integers: Integers::default(),
        }
    }

    /// The observations, rewards, dones and infos, and then the info of the whole batch. It keeps
    /// the `returns` of the running episodes up to date, and the info with which each began.
    fn step<'py>(
        &mut self,
        pool: &mut PyPool,
        actions: PyReadonlyArray1<i64>,
        mut returns: PyReadwriteArray1<f64>,
        first_info: &Bound<'py, PyAny>,
        seconds: &Bound<'py, PyAny>,
    ) -> PyResult<Step<'py>> {
        let (py, returns) = (seconds.py(), returns.as_slice_mut()?);
        let (actions, mut arrays) = (pool.pack(actions.as_slice()?)?, self.arrays.take(py)?);
        let finals = pool.call(py, |pool| pool.step(&actions, arrays.rows()))?;
        let (mut rewards, mut dones) = (self.rewards.take(py)?, self.dones.take(py)?);
        let each = rewards.slice().iter_mut().zip(&mut *returns).zip(arrays.rewards());
        each.for_each(|((narrow, total), &reward)| {
            (*narrow, *total) = (reward as f32, *total + reward)
        });
        mark(&mut dones, &finals.indices);

        let infos = self.lists.take(py, returns.len())?;
        if !finals.indices.is_empty() {
            self.add_ends(&infos, pool.spec(), &finals, returns, seconds)?;
            arrays.info.copy_rows(&finals.indices, first_info)?;
        }
        let (observations, _, _, _, info) = arrays.share(py, None)?;
        Ok((observations, rewards.share(py), dones.share(py), infos, info))
    }
}

impl PyMonitor {
    fn add_ends(
        &mut self,
        infos: &Bound<PyList>,
        spec: &PoolSpec,
        finals: &Finals,
        returns: &mut [f64],
        seconds: &Bound<PyAny>,
    ) -> PyResult<()> {
        let (py, choices) = (infos.py(), spec.config.actions.count());
        let mut masks = UnsharedArray::zeros(py, &[finals.infos.len(), choices])?;
        let rows = masks.slice().chunks_exact_mut(choices).zip(&finals.infos);
        rows.for_each(|(row, info)| row.copy_from_slice(&info.action_mask[..choices]));
        let arrays =
            masks.share(py).try_iter()?.zip(observations_array(py, spec, finals)?.try_iter()?);
        let keys = info_keys(py);
        for (end, (mask, observation)) in arrays.enumerate() {
            let (env, numbers) = (finals.indices[end], finals.infos[end].numbers);
            let (info, episode) = (infos.get_item(env)?.cast_into::<PyDict>()?, PyDict::new(py));
            for ([key, _], number) in keys.iter().zip(numbers) {
                info.set_item(key, self.integers.get(py, number)?)?;
            }
            info.set_item(&keys[numbers.len()][0], mask?)?;
            episode.set_item(intern!(py, "r"), rounded(std::mem::take(&mut returns[env])))?;
            episode.set_item(intern!(py, "l"), numbers[InfoColumn::Time])?;
            episode.set_item(intern!(py, "t"), seconds)?;
            info.set_item(intern!(py, "terminal_observation"), observation?)?;
            info.set_item(intern!(py, "TimeLimit.truncated"), !finals.terminated(end))?;
            info.set_item(intern!(py, "episode"), episode)?;
        }
        Ok(())
    }
}

/// To six decimals, as `Monitor` has them.
fn rounded(number: f64) -> f64 {
    if number.abs() < 1e9 { (number * 1e6).round_ties_even() / 1e6 } else { number }
}

/// Wrappers write to the dict of any env, so each needs its own. Making them all takes longer than
/// the step, so the lists of the last two steps are used again, with each dict that nobody else holds.
#[derive(Default)]
struct InfoLists([Option<Py<PyList>>; 2]);

impl InfoLists {
    /// A list of empty dicts.
    fn take<'py>(&mut self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyList>> {
        self.0.swap(0, 1);
        let kept = self.0[0].take().map(|list| list.into_bound(py));
        let list = match kept.filter(|list| has_one_owner(list.as_any()) && list.len() == count) {
            Some(list) => list,
            None => PyList::new(py, (0..count).map(|_| PyDict::new(py)))?,
        };
        for index in 0..count {
            // SAFETY: only we can reach the list, so it keeps the item alive until we replace that.
            let item = unsafe {
                Borrowed::from_ptr_or_err(py, ffi::PyList_GetItem(list.as_ptr(), index as isize))
            }?;
            match item.cast_exact::<PyDict>() {
                Ok(dict) if has_one_owner(&item) && dict.is_empty() => {}
                _ => list.set_item(index, PyDict::new(py))?,
            }
        }
        self.0[0] = Some(list.clone().unbind());
        Ok(list)
    }
}

fn has_one_owner(object: &Bound<PyAny>) -> bool {
    // SAFETY: the object is alive, and we hold the GIL, which this module declares that it needs.
    unsafe { ffi::Py_REFCNT(object.as_ptr()) == 1 }
}
