use std::io::{self, IsTerminal};
use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;

use windows_sys::Win32::System::Pipes::PeekNamedPipe;

/// The keys that end what is typed.
#[cfg(feature = "cli")]
pub const END_OF_INPUT: &str = "Ctrl-Z and Enter";

/// Whether the terminal now understands escape codes. A console does only once it is asked to.
#[cfg(feature = "cli")]
pub fn enable_escape_codes() -> bool {
    crossterm::ansi_support::supports_ansi()
}

/// Whether a read of standard input may have to wait.
pub fn stdin_is_idle() -> bool {
    let (stdin, mut waiting_bytes) = (io::stdin(), 0);
    // SAFETY: it writes only the count, and fails for a handle that is no pipe.
    let is_pipe = unsafe {
        let handle = stdin.as_raw_handle();
        PeekNamedPipe(handle, null_mut(), 0, null_mut(), &mut waiting_bytes, null_mut()) != 0
    };
    if is_pipe { waiting_bytes == 0 } else { stdin.is_terminal() }
}
