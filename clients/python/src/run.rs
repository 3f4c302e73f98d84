//! What `dummy_snake.run` is built from. Totals and records are plain Python values, so that they
//! can travel between Dask's workers.

use dummy_snake::agents::AgentKind;
use dummy_snake::env::{Error, Workers};
use dummy_snake::game::Ending;
use dummy_snake::run::{Part, Plan, Record, RowFormat, Summary, Totals};
use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::convert::{argument, detached, exception, from_python, matrix};
use crate::interrupts::{interrupted, raise_later};
use crate::target::{connect, target_of};

/// The columns of an array of records: level, steps, apples and ending.
type Records<'py> = PyReadonlyArray2<'py, i64>;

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
        keep_records: bool,
        threads: &Bound<PyAny>,
        target: &Bound<PyAny>,
        sink: Py<PyAny>,
    ) -> PyResult<()> {
        let (plan, agent): (_, AgentKind) = (slf.borrow().plan.clone(), argument("agent", agent)?);
        let (threads, target) = (argument("threads", threads)?, target_of(target)?);
        let pass_on = |part: Option<Part>| {
            if let Some(part) = part {
                let call = |py: Python| {
                    sink.call1(py, (pythonize(py, &part.totals)?, array(py, &part.records)?))
                };
                Python::attach(|py| call(py).map(drop)).map_err(raise_later)?;
            }
            if interrupted() { Err(Error::Interrupted) } else { Ok(()) }
        };
        detached(slf.py(), || match target {
            Some(target) => {
                connect(&target)?.run(&plan, agent, keep_records, |part| pass_on(Some(part)))
            }
            None => plan.play(
                agent,
                Workers::new(threads)?.threads(),
                keep_records,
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

    #[staticmethod]
    fn totals_of<'py>(records: Records<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut totals = Totals::default();
        unpack(&records)?.iter().for_each(|record| totals.count(record));
        Ok(pythonize(records.py(), &totals)?)
    }

    #[staticmethod]
    fn header(format: &Bound<PyAny>) -> PyResult<&'static [u8]> {
        Ok(from_python::<RowFormat>(format)?.header().as_bytes())
    }

    /// The rows of the episodes that follow those added so far.
    fn rows(&self, py: Python, format: &Bound<PyAny>, records: Records) -> PyResult<Vec<u8>> {
        let (format, records): (RowFormat, _) = (from_python(format)?, unpack(&records)?);
        Ok(py.detach(|| {
            format.text(&self.plan, self.plan.episodes.start + self.totals.episodes(), &records)
        }))
    }

    /// The summary's fields, and its text.
    fn summary<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, String)> {
        let summary = Summary::new(&self.plan, &self.totals);
        Ok((pythonize(py, &summary)?, summary.to_string()))
    }
}

fn array<'py>(py: Python<'py>, records: &[Record]) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let row = |record: &Record| {
        [record.level as i64, record.steps as i64, record.apples.into(), record.ending as i64]
    };
    matrix(py, records.iter().map(row).collect())
}

fn unpack(records: &Records) -> PyResult<Vec<Record>> {
    let record = |&[level, steps, apples, ending]: &[i64; 4]| {
        let ending =
            Ending::from_number(ending).ok_or_else(|| PyValueError::new_err("no such ending"))?;
        Ok(Record { level: level as u64, steps: steps as u64, apples: apples as u32, ending })
    };
    records.as_slice()?.as_chunks().0.iter().map(record).collect()
}
