/// The keys that end what is typed.
#[cfg(feature = "cli")]
pub const END_OF_INPUT: &str = "Ctrl-D";

/// Whether the terminal now understands escape codes.
#[cfg(feature = "cli")]
pub fn enable_escape_codes() -> bool {
    true
}

/// Whether a read of standard input may have to wait.
pub fn stdin_is_idle() -> bool {
    rustix::io::ioctl_fionread(std::io::stdin()) == Ok(0)
}
