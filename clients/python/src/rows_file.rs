use std::fs::File;
use std::path::PathBuf;

use dummy_snake::platform::files::create_whole;
use dummy_snake::run::RowsFile;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::convert::os_error;

/// A file that grows by whole rows.
#[pyclass(name = "RowsFile", module = "_dummy_snake.native")]
pub struct PyRowsFile {
    /// `None` once closed.
    file: Option<RowsFile>,
    path: PathBuf,
}

#[pymethods]
impl PyRowsFile {
    #[new]
    fn new(path: PathBuf, overwrite: bool) -> PyResult<Self> {
        let file = if overwrite { File::create(&path) } else { File::create_new(&path) };
        let file = file.and_then(RowsFile::new).map_err(|error| os_error(error, &path))?;
        Ok(Self { file: Some(file), path })
    }

    fn append(&mut self, py: Python, rows: &[u8]) -> PyResult<()> {
        let file = self.file.as_mut().ok_or_else(|| PyOSError::new_err("the file is closed"))?;
        py.detach(|| file.append(rows)).map_err(|error| os_error(error, &self.path))
    }

    fn close(&mut self) {
        self.file = None;
    }
}

/// Makes a file that appears whole or not at all.
#[pyfunction]
pub fn create_file(py: Python, path: PathBuf, overwrite: bool, bytes: &[u8]) -> PyResult<()> {
    py.detach(|| create_whole(&path, overwrite, bytes, || true))
        .map_err(|error| os_error(error, &path))
}
