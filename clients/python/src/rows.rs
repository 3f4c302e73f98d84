//! Scores and replays of rows.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::PathBuf;

use dummy_snake::agents::solver;
use dummy_snake::env::{Error, check_memory};
use dummy_snake::replay::film::{self, Pace};
use dummy_snake::replay::{Recording, trace};
use dummy_snake::scoring::input::{self, Item};
use dummy_snake::scoring::output::{Format, Totals};
use dummy_snake::scoring::{Job, Optima, Outcome, Scorer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::convert::{argument, detached, os_error};
use crate::judge::Judging;
use crate::score::scorer;
use crate::target::target_of;

/// How many times as large results are once they are also Python's dicts.
const RESULT_GROWTH: u64 = 8;

#[derive(FromPyObject)]
pub enum Source {
    Content(PyBackedBytes),
    Path(PathBuf),
}

impl Source {
    fn open(self) -> PyResult<(PathBuf, Box<dyn Read + Send>)> {
        Ok(match self {
            Self::Content(bytes) => (PathBuf::new(), Box::new(Cursor::new(bytes))),
            Self::Path(path) => {
                let file = File::open(&path).map_err(|error| os_error(error, &path))?;
                (path, Box::new(file))
            }
        })
    }
}

/// What the rows of one call share.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Shared<'py> {
    board: Option<String>,
    moves: Bound<'py, PyAny>,
    lines: Bound<'py, PyAny>,
}

impl Shared<'_> {
    fn scorer(&self) -> PyResult<Scorer> {
        scorer(self.board.as_deref(), &self.moves, &self.lines)
    }
}

/// The results as JSON Lines, and their summary. No source stands for no rows.
#[pyfunction]
pub fn score_rows<'py>(
    source: Option<Source>,
    shared: Shared<'py>,
    regret: bool,
    time_limit: &Bound<'py, PyAny>,
    target: &Bound<PyAny>,
    threads: &Bound<PyAny>,
) -> PyResult<(Vec<u8>, Bound<'py, PyAny>)> {
    let (py, scorer) = (time_limit.py(), shared.scorer()?);
    let secs: Option<f64> = argument("time_limit", time_limit)?;
    let (target, threads) = (target_of(target)?, argument("threads", threads)?);
    let (file, mut text, mut totals) =
        (source.map(Source::open).transpose()?, Vec::new(), Totals::default());
    detached(py, || {
        let time_limit = solver::time_limit(secs.unwrap_or(solver::TIME_LIMIT_DEFAULT_SECS))?;
        let (judging, optima) =
            (Judging::new(target, threads)?, regret.then(|| Optima::new(time_limit)));
        let job = Job { scorer: &scorer, judge: &*judging.judge, optima, threads: judging.threads };
        let items = file.into_iter().flat_map(|(path, file)| input::items(path, Ok(file), &scorer));
        let digest = |batch: Vec<Outcome>| {
            (Format::Json.text(&batch), Vec::from_iter(batch.into_iter().map(|(_, result)| result)))
        };
        job.run(input::batches(items), digest, |digested| {
            let (lines, results) = digested.unwrap_or_default();
            check_memory(
                RESULT_GROWTH * (text.len() + lines.len()) as u64,
                "these results",
                "use the command, which streams them",
            )?;
            text.extend(lines);
            results.iter().for_each(|result| totals.count(result));
            judging.check_interrupt()
        })
    })?;
    Ok((text, pythonize::pythonize(py, &totals.summary(regret))?))
}

#[pyclass(name = "Recording", module = "_dummy_snake.native", frozen)]
pub struct PyRecording(Recording);

#[pymethods]
impl PyRecording {
    #[new]
    fn new(source: Source, shared: Shared) -> PyResult<Self> {
        let (scorer, (path, file)) = (shared.scorer()?, source.open()?);
        let items: Vec<Item> = input::items(path, Ok(file), &scorer).flatten().take(2).collect();
        let read = items.into_iter().map(|mut item| Recording::read(&mut item, &scorer));
        let read = read.collect::<Result<Vec<_>, _>>();
        match <[_; 1]>::try_from(read.map_err(|error| PyValueError::new_err(error.to_string()))?) {
            Ok([only]) => Ok(Self(only)),
            Err(_) => Err(PyValueError::new_err("there is more than one game; give one of them")),
        }
    }

    /// Without `every`, the game is sped up as far as it needs to be.
    fn gif(&self, fps: &Bound<PyAny>, every: &Bound<PyAny>) -> PyResult<Vec<u8>> {
        let py = fps.py();
        let (fps, every): (_, Option<i64>) = (argument("fps", fps)?, argument("every", every)?);
        detached(py, || {
            let every = every.unwrap_or_else(|| film::fitting_every(self.0.seconds()) as i64);
            film::encode(self.0.play(), Pace::new(fps, every)?)
        })
    }

    fn trace(&self, py: Python) -> PyResult<String> {
        /// A line of a trace, in a list that grows and as a string.
        const SECOND_BYTES: u64 = 256;
        detached(py, || {
            check_memory(
                self.0.seconds() * SECOND_BYTES,
                "the lines of this trace",
                "use the command",
            )?;
            let mut text = Vec::new();
            trace::write(self.0.play(), &mut text)
                .map_err(|error| Error::Invalid(error.to_string()))?;
            Ok(String::from_utf8_lossy(&text).into())
        })
    }
}
