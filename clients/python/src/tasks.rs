//! Tasks for language models, and their grades.

use dummy_snake::env::{Error, Levels, check_memory};
use dummy_snake::parallel;
use dummy_snake::scoring::input::Value;
use dummy_snake::tasks::{Fields, Question, Task, TaskSpec, replies_in};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString};

use crate::convert::{argument, detached, exception, from_python};
use crate::interrupts::interrupted;
use crate::judge::Judging;

/// Bounds a task as a dict, together with three bytes for each cell of its picture.
const TASK_BYTES: u64 = 4096;

#[pyfunction]
pub fn make_tasks<'py>(
    kind: &Bound<'py, PyAny>,
    levels: &Bound<PyAny>,
    settings: &Bound<PyAny>,
    max_turns: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyList>> {
    let (py, kind, settings) = (kind.py(), argument("kind", kind)?, from_python(settings)?);
    let spec =
        TaskSpec::new(kind, &settings, argument("max_turns", max_turns)?).map_err(exception)?;
    let bytes =
        (TASK_BYTES + 3 * u64::from(spec.config.size).pow(2)).saturating_mul(levels.len()? as u64);
    check_memory(bytes, "these tasks", "use the command, which streams them").map_err(exception)?;
    let check = |level: PyResult<Bound<PyAny>>| {
        Levels::check("each of levels", argument("levels", &level?)?).map_err(exception)
    };
    let levels = levels.try_iter()?.map(check).collect::<PyResult<Vec<_>>>()?;
    let tasks = PyList::empty(py).unbind();
    detached(py, || {
        let judging = Judging::new(None, None)?;
        let make = |levels: Vec<u64>| -> Result<Vec<Task>, Error> {
            levels.into_iter().map(|level| spec.task(level, || judging.is_stopped())).collect()
        };
        parallel::map_in_order(
            judging.threads,
            TaskSpec::batches(levels.into_iter()),
            make,
            |made| {
                let made = made.transpose()?.unwrap_or_default();
                let append = |py: Python| {
                    made.iter()
                        .try_for_each(|task| tasks.bind(py).append(pythonize::pythonize(py, task)?))
                };
                Python::attach(append).map_err(crate::interrupts::raise_later)?;
                judging.check_interrupt()
            },
        )
    })?;
    Ok(tasks.into_bound(py))
}

type Text = Option<PyBackedStr>;
/// The fields of a task, in the order of [`Fields`].
type Stored = (Text, Option<i64>, Text, Option<i64>, Text, Text, Option<i64>);

/// The reply is text or, if `is_json`, any value that holds replies.
#[pyfunction]
pub fn grade<'py>(
    task: Stored,
    reply: &Bound<'py, PyString>,
    is_json: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let (kind, level, board, shortest, game, settings, max_turns) = task;
    let [kind, board, game, settings] =
        [&kind, &board, &game, &settings].map(|text| text.as_deref().map(Into::into));
    let fields = Fields { kind, level, board, shortest, game, settings, max_turns };
    let text = reply.to_string_lossy();
    let value = match is_json {
        true => Value::Json(
            serde_json::from_str(&text)
                .map_err(|error| PyValueError::new_err(error.to_string()))?,
        ),
        false => Value::Cell(text.as_ref().into()),
    };
    let grade = detached(reply.py(), || {
        let question = Question::read(&fields)?;
        question.grade(&replies_in(&value, question.kind())?, interrupted)
    })?;
    Ok(pythonize::pythonize(reply.py(), &grade)?)
}
