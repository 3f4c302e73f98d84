//! What the user is told about a command line that cannot be parsed.

use std::error::Error;
use std::net::AddrParseError;
use std::num::{IntErrorKind, ParseFloatError, ParseIntError};

use clap::error::{ContextKind, ContextValue};

/// Prints the error, or the help that was asked for, and gives the exit status.
pub fn report(mut error: clap::Error) -> u8 {
    if let Some(tip) = error.source().and_then(tip) {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error.print().ok();
    error.exit_code() as u8
}

/// The standard library's parsers say what is wrong, but not what would be right.
fn tip(cause: &(dyn Error + 'static)) -> Option<&'static str> {
    match cause.downcast_ref().map(ParseIntError::kind) {
        Some(IntErrorKind::InvalidDigit) => Some("write a whole number in digits, such as 12"),
        Some(IntErrorKind::Zero) => Some("the least is 1"),
        _ if cause.is::<ParseFloatError>() => Some("write a number without a unit, such as 2.5"),
        _ if cause.is::<AddrParseError>() => Some("write IP:PORT, such as 127.0.0.1:9100"),
        _ => None,
    }
}
