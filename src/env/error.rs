use crate::game::LayoutError;

/// Why a call was refused or failed. A refused call changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A value is not allowed.
    #[error("{0}")]
    Invalid(String),
    /// An env must be reset before this call.
    #[error("{0}")]
    NeedsReset(String),
    /// The call does not fit the calls before it.
    #[error("{0}")]
    OutOfOrder(String),
    /// The call needs more than a limit allows, so another try would fail too.
    #[error("{0}")]
    TooLarge(String),
    /// The server has no room for the call now. It may have when other calls have finished.
    #[error("{0}")]
    Busy(String),
    /// The pool is closed, or never existed.
    #[error("{0}")]
    NotFound(String),
    /// The server cannot be reached, or the connection broke.
    #[error("{0}")]
    Connection(String),
    /// The server's reply does not fit the request, so another try would fail too.
    #[error(
        "the server's reply does not fit the request; use the same version of dummy-snake on both"
    )]
    Incompatible,
    /// A credential is missing or not accepted, so another try would fail too.
    #[error("{0}")]
    Denied(String),
    /// The caller asked to stop waiting.
    #[error("interrupted")]
    Interrupted,
}

impl From<LayoutError> for Error {
    fn from(error: LayoutError) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Checks that `value` lies in `allowed`, and narrows it.
pub(crate) fn within<T: TryFrom<i64>>(
    name: &str,
    value: i64,
    allowed: std::ops::RangeInclusive<i64>,
) -> Result<T, Error> {
    let (min, max) = (allowed.start(), allowed.end());
    T::try_from(value).ok().filter(|_| allowed.contains(&value)).ok_or_else(|| {
        Error::Invalid(match *max {
            i64::MAX => format!("{name} must be at least {min}, not {value}"),
            _ => format!("{name} must be from {min} to {max}, not {value}"),
        })
    })
}

/// Checks that this process can allocate `bytes` more, since Rust aborts when an allocation fails.
///
/// # Errors
/// [`Error::TooLarge`], with a message that names `what` needs the memory and gives the `remedy`.
pub fn check_memory(bytes: u64, what: &str, remedy: &str) -> Result<(), Error> {
    crate::platform::can_allocate(bytes).then_some(()).ok_or_else(|| {
        let mib = bytes.div_ceil(1 << 20);
        Error::TooLarge(format!("{what} need {mib} MiB, which this process cannot get; {remedy}"))
    })
}
