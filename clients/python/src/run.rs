//! What `dummy_snake.run` is built from. Totals and records are plain Python values, so that they
//! can travel between Dask's workers.

use dummy_snake::agents::AgentKind;
use dummy_snake::env::{Error, Workers};
use dummy_snake::run::{Keep, Part, Plan, RowFormat, Summary, Totals};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::convert::{argument, detached, exception, from_python};
use crate::interrupts::{interrupted, raise_later};
use crate::records::{pack, unpack};
use crate::target::{connect, target_of};

/// A range of episodes, and the totals of those that it has been told of.
#[pyclass(name = "Run", module = "_dummy_snake.native")]
pub struct PyRun {
    pub plan: Plan,
    totals: Totals,
}

#[pymethods]
impl PyRun {
    #[new]
    fn new(
        settings: &Bound<PyAny>,
        first: i64,
        episodes: &Bound<PyAny>,
        seed: Option<u64>,
    ) -> PyResult<Self> {
        let plan = Plan::new(&from_python(settings)?, argument("episodes", episodes)?, seed);
        Ok(Self {
            plan: plan.and_then(|plan| plan.starting_at(first)).map_err(exception)?,
            totals: Totals::default(),
        })
    }

    #[getter]
    fn seed(&self) -> u64 {
        self.plan.seed
    }

    /// The seed of an episode, and its level if the seed does not draw it.
    fn start_of(&self, episode: u64) -> (u64, Option<u64>) {
        (self.plan.seed_of(episode), self.plan.level_of(episode))
    }

    /// Calls `sink` with the totals and the records of each part, in order.
    fn play(
        slf: &Bound<Self>,
        agent: &Bound<PyAny>,
        keep: &Bound<PyAny>,
        threads: &Bound<PyAny>,
        target: &Bound<PyAny>,
        sink: Py<PyAny>,
    ) -> PyResult<()> {
        let (plan, agent): (_, AgentKind) = (slf.borrow().plan.clone(), argument("agent", agent)?);
        let (threads, target) = (argument("threads", threads)?, target_of(target)?);
        let keep: Keep = from_python(keep)?;
        let pass_on = |part: Option<Part>| {
            if let Some(part) = part {
                let call = |py: Python| {
                    sink.call1(
                        py,
                        (pythonize(py, &part.totals)?, pack(&part.records, &part.scripts)),
                    )
                };
                Python::attach(|py| call(py).map(drop)).map_err(raise_later)?;
            }
            if interrupted() { Err(Error::Interrupted) } else { Ok(()) }
        };
        detached(slf.py(), || match target {
            Some(target) => connect(&target)?.run(&plan, agent, keep, |part| pass_on(Some(part))),
            None => plan.play(
                agent,
                Workers::new(threads)?.threads(),
                keep,
                std::convert::identity,
                pass_on,
            ),
        })
    }

    fn add(&mut self, totals: &Bound<PyAny>) -> PyResult<()> {
        self.totals.add(&from_python(totals)?);
        Ok(())
    }

    #[getter]
    fn totals<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.totals)?)
    }

    #[getter]
    fn observation_bytes(&self) -> usize {
        self.plan.config.observation.bytes(self.plan.config.size)
    }

    #[staticmethod]
    fn header(format: &Bound<PyAny>, keep: &Bound<PyAny>) -> PyResult<Vec<u8>> {
        Ok(from_python::<RowFormat>(format)?.header(from_python(keep)?).into())
    }

    /// The rows of the episodes that follow those added so far.
    fn rows(&self, py: Python, format: &Bound<PyAny>, records: &[u8]) -> PyResult<Vec<u8>> {
        let first_episode = self.plan.episodes.start + self.totals.episodes();
        let (format, part): (RowFormat, _) =
            (from_python(format)?, Part { first_episode, ..unpack(records)? });
        Ok(py.detach(|| format.text(&self.plan, &part)))
    }

    /// The summary's fields, and its text.
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, String)> {
        let summary = Summary::new(&self.plan, &self.totals);
        Ok((pythonize(py, &summary)?, summary.to_string()))
    }
}
