//! The native half of the Python package. It converts values, and holds no game logic.

mod arrays;
mod convert;
mod frames;
mod infos;
mod pool;
mod round;
mod run;
mod score;
mod solve;
mod stock;
mod target;

#[pyo3::pymodule]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::pool::PyPool;
    #[pymodule_export]
    use crate::round::PyRound;
    #[pymodule_export]
    use crate::run::PyRun;
    #[pymodule_export]
    use crate::score::{read_text, score_many};
    #[pymodule_export]
    use crate::solve::solve;

    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| dummy_snake::cli::main(arguments))
    }
}
