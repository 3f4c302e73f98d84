//! Lets Python stop work that is waiting in Rust.

use std::cell::{Cell, RefCell};

use dummy_snake::env::Error;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

thread_local! {
    /// What a signal handler or a callback raised while this thread waited in Rust.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
    static CHECK: RefCell<Option<Py<PyAny>>> = const { RefCell::new(None) };
}

/// Gives this thread, which signals do not reach, a function that raises when its work must stop.
#[pyfunction]
pub fn set_interrupt_check(check: Option<Py<PyAny>>) {
    CHECK.set(check);
}

/// Runs Python's signal handlers, and this thread's own check.
pub fn check_interrupts(py: Python) -> PyResult<()> {
    py.check_signals()?;
    let check = CHECK.with_borrow(|check| check.as_ref().map(|check| check.clone_ref(py)));
    check.map_or(Ok(()), |check| check.call0(py).map(drop))
}

/// The same without the GIL. It says whether one of them raised.
pub fn interrupted() -> bool {
    Python::try_attach(|py| check_interrupts(py).err()).flatten().map(raise_later).is_some()
}

/// The error that carries a Python exception through Rust, back to [`take_raised`].
pub fn raise_later(raised: PyErr) -> Error {
    RAISED.set(Some(raised));
    Error::Interrupted
}

pub fn take_raised() -> PyErr {
    RAISED.take().unwrap_or_else(|| PyKeyboardInterrupt::new_err(()))
}
