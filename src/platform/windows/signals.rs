use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use std::{io, thread};

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::core::BOOL;

static CAUGHT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn flag_first_request() -> io::Result<Arc<AtomicBool>> {
    // SAFETY: the handler lives as long as the process, and may run on any thread.
    match unsafe { SetConsoleCtrlHandler(Some(handle), true.into()) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(CAUGHT.clone()),
    }
}

/// Runs on a new thread for each event. An event that it does not handle ends the process.
extern "system" fn handle(event: u32) -> BOOL {
    let is_first = !CAUGHT.swap(true, Relaxed);
    if !matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
        // The console is closing. Windows ends the process when this returns, or after five seconds.
        loop {
            thread::park();
        }
    }
    is_first.into()
}

/// Completes at the first request to stop after this call.
pub fn stop_request() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut broken) = (ctrl_c()?, ctrl_break()?);
    let (mut closed, mut shut_down) = (ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = broken.recv() => {}
            _ = closed.recv() => {}
            _ = shut_down.recv() => {}
        }
    })
}
