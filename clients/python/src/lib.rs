//! The native half of the Python package. It converts values, and holds no game logic.

mod array_pool;
mod arrays;
mod background;
mod convert;
mod frames;
mod infos;
mod interrupts;
mod jax;
mod judge;
mod monitor;
mod pool;
mod records;
mod round;
mod rows;
mod rows_file;
mod run;
mod score;
mod solve;
mod target;
mod tasks;

/// Arrays are used again by their reference counts, which is sound only under the GIL.
#[pyo3::pymodule(gil_used = true)]
mod native {
    use std::ffi::OsString;

    use dummy_snake::agents::AgentKind;
    use dummy_snake::game::Ending;
    use pyo3::prelude::*;
    use strum::VariantArray;

    #[pymodule_export]
    use crate::interrupts::set_interrupt_check;
    #[pymodule_export]
    use crate::jax::{call_stateless, describe_stateless, xla_handler};
    #[pymodule_export]
    use crate::monitor::PyMonitor;
    #[pymodule_export]
    use crate::pool::PyPool;
    #[pymodule_export]
    use crate::round::PyRound;
    #[pymodule_export]
    use crate::rows::{PyRecording, score_rows};
    #[pymodule_export]
    use crate::rows_file::{PyRowsFile, create_file};
    #[pymodule_export]
    use crate::run::PyRun;
    #[pymodule_export]
    use crate::score::{read_text, score_many};
    #[pymodule_export]
    use crate::solve::{board, solve};
    #[pymodule_export]
    use crate::target::check_server;
    #[pymodule_export]
    use crate::tasks::{grade, make_tasks};

    /// The lists of names that Python takes from the engine, or is tested against.
    #[pymodule_init]
    fn add_names(module: &Bound<PyModule>) -> PyResult<()> {
        let py = module.py();
        module.add("AGENTS", pythonize::pythonize(py, AgentKind::VARIANTS)?)?;
        module.add("ENDINGS", Ending::ALL.map(Ending::name))?;
        module.add("INFO_KEYS", Vec::from_iter(crate::infos::info_names()))?;
        let settings = pythonize::pythonize(py, &dummy_snake::env::Settings::default())?;
        module.add("SETTINGS", settings.cast_into::<pyo3::types::PyDict>()?.keys())
    }

    /// Raises `MemoryError` unless the engine can make its copies of this many listed apples.
    #[pyfunction]
    fn check_listed_apples(count: u64) -> PyResult<()> {
        const COPIES_BYTES: u64 = 64;
        dummy_snake::env::check_memory(count * COPIES_BYTES, "these apples", "list fewer")
            .map_err(crate::convert::exception)
    }

    #[pyfunction]
    fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| dummy_snake::cli::main(arguments))
    }
}
