//! Arguments in, and errors out.

use std::cell::Cell;

use dummy_snake::client::{Connection, Target};
use dummy_snake::env::Error;
use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::exceptions::{
    PyConnectionError, PyKeyboardInterrupt, PyMemoryError, PyPermissionError, PyRuntimeError,
    PyValueError,
};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

pyo3::import_exception!(gymnasium.error, ResetNeeded);

thread_local! {
    /// What a signal handler or a callback raised while this thread waited in Rust.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Runs Python's signal handlers, and says whether one raised.
pub fn interrupted() -> bool {
    let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
    raised.map(raise_later).is_some()
}

/// The error that carries a Python exception through Rust, back to [`exception`].
pub fn raise_later(raised: PyErr) -> Error {
    RAISED.set(Some(raised));
    Error::Interrupted
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::NeedsReset(message) => ResetNeeded::new_err(message),
        Error::OutOfOrder(message) | Error::NotFound(message) => PyRuntimeError::new_err(message),
        Error::TooLarge(message) => PyMemoryError::new_err(message),
        Error::Connection(message) => PyConnectionError::new_err(message),
        Error::Denied(message) => PyPermissionError::new_err(message),
        Error::Interrupted => RAISED.take().unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
    }
}

/// Works with the GIL released.
pub fn detached<T: Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(exception)
}

pub fn connect(target: &Target) -> Result<Connection, Error> {
    Connection::open_interruptible(target, interrupted)
}

/// Reads a value of plain Python types. An error names the field that is wrong.
pub fn from_python<T: DeserializeOwned>(value: &Bound<PyAny>) -> PyResult<T> {
    serde_path_to_error::deserialize(&mut pythonize::Depythonizer::from_object(value))
        .map_err(|error| PyValueError::new_err(error.to_string()))
}

/// Reads an argument. An error has its name in the message, where PyO3's own has it in a note.
pub fn argument<T: DeserializeOwned>(name: &str, value: &Bound<PyAny>) -> PyResult<T> {
    pythonize::depythonize(value).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))
}

pub fn matrix<const N: usize>(py: Python, rows: Vec<[i64; N]>) -> PyResult<Bound<PyArray2<i64>>> {
    let shape = [rows.len(), N];
    rows.into_flattened().into_pyarray(py).reshape(shape)
}
