//! The one mapping between errors and gRPC status codes.

use tonic::{Code, Status};

use super::proto::Refusal;
use crate::env::Error;

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(_) => Code::InvalidArgument,
            Error::NeedsReset(_) => Code::FailedPrecondition,
            Error::OutOfOrder(_) => Code::Aborted,
            Error::TooLarge(_) => Code::ResourceExhausted,
            Error::NotFound(_) => Code::NotFound,
            Error::Connection(_) => Code::Unavailable,
            Error::Denied(_) => Code::Unauthenticated,
            Error::Interrupted => Code::Cancelled,
        };
        Self::new(code, error.to_string())
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        let message = crate::script::printable(status.message());
        match status.code() {
            Code::InvalidArgument => Self::Invalid(message),
            Code::FailedPrecondition => Self::NeedsReset(message),
            Code::Aborted => Self::OutOfOrder(message),
            Code::ResourceExhausted => Self::TooLarge(message),
            Code::NotFound => Self::NotFound(message),
            Code::Unauthenticated => Self::Denied(message),
            Code::Unimplemented => Self::Invalid(
                "the server lacks this call; check that it is `dummy-snake serve`".into(),
            ),
            code => {
                Self::Connection(format!("the call to the server failed ({code:?}): {message}"))
            }
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = Status::from(error);
        Self { code: status.code().into(), message: status.message().into() }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Status::new(refusal.code.into(), refusal.message).into()
    }
}

impl Error {
    pub(crate) fn bad_reply() -> Self {
        Self::Connection(
            "the server's reply does not fit the request; check that its version matches".into(),
        )
    }
}
