use std::fs::File;
use std::io;
use std::path::PathBuf;

use dummy_snake::run::RowsFile;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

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

/// With the `errno` and the file's name, which PyO3's own conversion leaves out.
fn os_error(error: io::Error, path: &std::path::Path) -> PyErr {
    PyOSError::new_err((error.raw_os_error(), error.to_string(), path.as_os_str().to_owned()))
}
