//! Arguments in, and errors out.

use std::sync::{Mutex, PoisonError};

use dummy_snake::env::Error;
use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::exceptions::{
    PyConnectionError, PyMemoryError, PyOSError, PyPermissionError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

pyo3::import_exception!(gymnasium.error, ResetNeeded);

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Invalid(_) => PyValueError::new_err(message),
        Error::NeedsReset(_) => ResetNeeded::new_err(message),
        Error::OutOfOrder(_) | Error::NotFound(_) => PyRuntimeError::new_err(message),
        Error::TooLarge(_) | Error::Busy(_) => PyMemoryError::new_err(message),
        Error::Connection(_) | Error::Incompatible => PyConnectionError::new_err(message),
        Error::Denied(_) => PyPermissionError::new_err(message),
        Error::Interrupted => crate::interrupts::take_raised(),
    }
}

/// Works with the GIL released.
pub fn detached<T: Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(exception)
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

/// With the `errno` and the file's name, which PyO3's own conversion leaves out.
pub fn os_error(error: std::io::Error, path: &std::path::Path) -> PyErr {
    if error.raw_os_error().is_none() {
        return error.into();
    }
    // On Windows the code is a `winerror`, the last argument, from which Python finds the `errno`.
    let code = error.raw_os_error();
    PyOSError::new_err((code, error.to_string(), path.as_os_str().to_owned(), code))
}

/// The value in a mutex that is there only to make its class `Sync`.
pub fn unlocked<T>(mutex: &mut Mutex<T>) -> &mut T {
    mutex.get_mut().unwrap_or_else(PoisonError::into_inner)
}
