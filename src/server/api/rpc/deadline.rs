use std::time::Duration;

use tokio::time::{Instant, timeout_at};
use tonic::Status;

/// When a call's client stops waiting. The server then stops too, whether or not the client cancels.
#[derive(Clone, Copy)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    /// From the header `grpc-timeout`, which is up to eight digits and a unit.
    pub fn of(headers: &http::HeaderMap) -> Self {
        let timeout = || {
            let text = headers.get("grpc-timeout")?.to_str().ok()?;
            let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
            let unit = match unit {
                "H" => Duration::from_secs(3600),
                "M" => Duration::from_secs(60),
                "S" => Duration::from_secs(1),
                "m" => Duration::from_millis(1),
                "u" => Duration::from_micros(1),
                "n" => Duration::from_nanos(1),
                _ => return None,
            };
            Instant::now().checked_add(unit * count.parse().ok()?)
        };
        Self(timeout())
    }

    /// Waits for `work` until the deadline, and then drops it.
    pub async fn keep<T>(self, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
        let Some(deadline) = self.0 else { return work.await };
        let passed = || Status::deadline_exceeded("the call's deadline has passed");
        if Instant::now() >= deadline {
            return Err(passed());
        }
        timeout_at(deadline, work).await.unwrap_or_else(|_| Err(passed()))
    }
}
