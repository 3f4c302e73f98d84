//! One round of a run, as a policy sees it.

use std::sync::Mutex;

use dummy_snake::client::RemotePool;
use dummy_snake::env::{Autoreset, Pool, PoolSpec, Workers};
use dummy_snake::run::{Keep, Round};
use numpy::PyReadonlyArray1;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySlice};
use serde::Deserialize;

use crate::array_pool::ArrayPool;
use crate::arrays::VectorArrays;
use crate::convert::{argument, detached, exception, from_python, unlocked};
use crate::interrupts::check_interrupts;
use crate::records;
use crate::run::PyRun;
use crate::target::{connect, target_of};

#[pyclass(name = "Round", module = "_dummy_snake.native")]
pub struct PyRound {
    /// Never locked: the mutex only makes the class `Sync`. `None` once it is closed.
    round: Mutex<Option<Round>>,
    arrays: VectorArrays,
    env_numbers: ArrayPool<i64>,
}

#[derive(Deserialize)]
struct Options {
    keep: Keep,
    num_envs: i64,
    fixed_batch: bool,
}

#[pymethods]
impl PyRound {
    #[new]
    fn new(
        run: &PyRun,
        options: &Bound<PyAny>,
        target: &Bound<PyAny>,
        threads: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let (py, Options { keep, num_envs, fixed_batch }) = (options.py(), from_python(options)?);
        let (plan, target, threads) =
            (run.plan.clone(), target_of(target)?, argument("threads", threads)?);
        let round = detached(py, || {
            let spec = PoolSpec::new(&plan.config.settings(), num_envs, Autoreset::NextStep)?;
            let remote =
                target.map(|target| RemotePool::new(connect(&target)?, spec.clone(), threads));
            let pool = remote.transpose()?.map(|pool| Box::new(pool) as Box<dyn Pool>);
            Round::new(plan, spec, pool, Workers::new(threads)?, keep, fixed_batch)
        })?;
        let (arrays, env_numbers) =
            (VectorArrays::new(round.spec()), ArrayPool::new(&[round.spec().num_envs]));
        Ok(Self { round: Some(round).into(), arrays, env_numbers })
    }

    /// Takes the actions, if any, and gives the observations and the info that come next, if any.
    fn advance<'py>(
        &mut self,
        py: Python<'py>,
        actions: Option<PyReadonlyArray1<i64>>,
    ) -> PyResult<Option<(Bound<'py, PyAny>, Bound<'py, PyDict>)>> {
        check_interrupts(py)?;
        let Some(round) = unlocked(&mut self.round) else { return Ok(None) };
        let kind = round.spec().config.actions;
        let actions =
            actions.map(|actions| kind.pack(actions.as_slice()?).map_err(exception)).transpose()?;
        let (mut arrays, mut env_numbers) = (self.arrays.take(py)?, self.env_numbers.take(py)?);
        let count = detached(py, || {
            actions.map_or(Ok(()), |actions| round.step(&actions))?;
            env_numbers
                .slice()
                .iter_mut()
                .zip(round.shown())
                .for_each(|(to, env)| *to = env as i64);
            let count = round.shown().len();
            if count > 0 { round.observe(arrays.rows()).map(|()| count) } else { Ok(0) }
        })?;
        let (mut observations, _, _, _, info) = arrays.share(py, None)?;
        info.set_item(intern!(py, "env"), env_numbers.share(py))?;
        if count < round.spec().num_envs {
            let first = PySlice::new(py, 0, count as isize, 1);
            observations = observations.get_item(&first)?;
            info.iter()
                .try_for_each(|(key, column)| info.set_item(key, column.get_item(&first)?))?;
        }
        Ok((count > 0).then_some((observations, info)))
    }

    /// Frees the envs, and gives the totals and the records.
    fn close<'py>(&mut self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Vec<u8>)> {
        let round = unlocked(&mut self.round).take();
        let part = py.detach(|| round.map(Round::finish).unwrap_or_default());
        Ok((pythonize::pythonize(py, &part.totals)?, records::pack(&part.records, &part.scripts)))
    }
}
