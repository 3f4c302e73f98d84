//! The one mapping between errors and gRPC status codes.

use tonic::metadata::MetadataValue;
use tonic::{Code, Status};

use super::proto::Refusal;
use crate::env::Error;

/// gRPC's own way to say that a call is worth another try, and after how long.
const RETRY_KEY: &str = "grpc-retry-pushback-ms";
const RETRY_MILLIS: &str = "100";
/// A message may quote its request, and must still fit in a header.
const MESSAGE_MAX_CHARACTERS: usize = 1000;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(_) => Code::InvalidArgument,
            Error::NeedsReset(_) => Code::FailedPrecondition,
            Error::OutOfOrder(_) => Code::Aborted,
            Error::TooLarge(_) | Error::Busy(_) => Code::ResourceExhausted,
            Error::NotFound(_) => Code::NotFound,
            Error::Connection(_) => Code::Unavailable,
            Error::Incompatible => Code::Internal,
            Error::Denied(_) => Code::Unauthenticated,
            Error::Interrupted => Code::Cancelled,
        };
        let temporary = matches!(error, Error::Busy(_));
        let message = error.to_string().chars().take(MESSAGE_MAX_CHARACTERS).collect();
        Self { code: code.into(), message, temporary }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let message = crate::script::printable(&refusal.message);
        match refusal.code.into() {
            Code::InvalidArgument => Self::Invalid(message),
            Code::FailedPrecondition => Self::NeedsReset(message),
            Code::Aborted => Self::OutOfOrder(message),
            Code::ResourceExhausted if refusal.temporary => Self::Busy(message),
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

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let Refusal { code, message, temporary } = error.into();
        let mut status = Self::new(code.into(), message);
        if temporary {
            status.metadata_mut().insert(RETRY_KEY, MetadataValue::from_static(RETRY_MILLIS));
        }
        status
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        let temporary = status.metadata().contains_key(RETRY_KEY);
        Refusal { code: status.code().into(), message: status.message().into(), temporary }.into()
    }
}
