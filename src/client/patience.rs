use std::time::{Duration, Instant};

use super::Connection;
use crate::env::Error;

const PAUSE_MAX: Duration = Duration::from_millis(500);

/// Paces the attempts at one call, until the connection's time for recovery is up.
#[derive(Default)]
pub struct Patience {
    first_failure: Option<Instant>,
    pause: Duration,
}

impl Patience {
    pub fn has_begun(&self) -> bool {
        self.first_failure.is_some()
    }

    /// Waits until the next attempt is due, or gives up with the failure of the last.
    pub fn bear(&mut self, failure: Error, connection: &Connection) -> Result<(), Error> {
        let recovery = connection.recovery();
        if recovery.is_zero() {
            return Err(failure);
        }
        if self.first_failure.get_or_insert_with(Instant::now).elapsed() >= recovery {
            return Err(Error::Connection(format!(
                "gave up on the server {} after {recovery:?} (--recovery-secs, or recovery_secs= \
                 in Python): {failure}",
                connection.address()
            )));
        }
        let pause = self.pause;
        self.pause = PAUSE_MAX.min(2 * pause + Duration::from_millis(2));
        connection.wait(Duration::MAX, async { tokio::time::sleep(pause).await })
    }
}
