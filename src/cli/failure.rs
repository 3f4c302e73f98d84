use std::fmt::Display;
use std::io::{self, Write};

/// Why a command did not finish cleanly.
#[derive(Debug)]
pub enum Failure {
    Message(String),
    /// Some inputs were bad, and each has had its message.
    Reported,
    /// The reader of our output has gone, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// Tells the user, and gives the exit status.
    pub fn report(self) -> u8 {
        match self {
            Self::Message(message) => {
                complain(message);
                1
            }
            Self::Reported => 1,
            Self::ClosedPipe => 0,
        }
    }
}

pub fn complain(message: impl Display) {
    io::stderr().write_all(format!("error: {message}\n").as_bytes()).ok();
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Message(error.to_string()),
        }
    }
}

impl From<crate::env::Error> for Failure {
    fn from(error: crate::env::Error) -> Self {
        Self::Message(error.to_string())
    }
}
