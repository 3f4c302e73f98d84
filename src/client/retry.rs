use std::time::{Duration, Instant};

use super::Connection;
use crate::env::Error;

const PAUSE_MAX: Duration = Duration::from_millis(500);

/// Paces the attempts at one call, until the connection's time for recovery is up.
#[derive(Default)]
pub struct Retry {
    first_failure: Option<Instant>,
    pause: Duration,
}

impl Retry {
    /// Waits until the next attempt is due. It returns the failure instead if another attempt would
    /// meet it again, or if the time is up.
    pub fn wait(&mut self, failure: Error, connection: &Connection) -> Result<(), Error> {
        let recovery = connection.target().recovery;
        let is_temporary =
            matches!(failure, Error::Connection(_) | Error::NotFound(_) | Error::Busy(_));
        if !is_temporary || recovery.is_zero() {
            return Err(failure);
        }
        if self.first_failure.get_or_insert_with(Instant::now).elapsed() < recovery {
            return self.pause(connection);
        }
        let message = format!(
            "gave up on the server {} after {recovery:?} (--recovery-secs, or recovery_secs= in \
             Python): {failure}",
            connection.address()
        );
        Err(match failure {
            Error::Busy(_) => Error::Busy(message),
            _ => Error::Connection(message),
        })
    }

    /// The same before the first call of a job has got through. A full server refuses a new job at
    /// once, and a job that is under way waits its turn for as long as the server answers.
    pub fn wait_to_start(
        &mut self,
        failure: Error,
        under_way: bool,
        connection: &Connection,
    ) -> Result<(), Error> {
        match failure {
            Error::Busy(_) if under_way => {
                self.first_failure = None;
                self.pause(connection)
            }
            // After a lost connection, our own earlier call may still hold the place.
            Error::Busy(_) if self.first_failure.is_none() => Err(failure),
            _ => self.wait(failure, connection),
        }
    }

    fn pause(&mut self, connection: &Connection) -> Result<(), Error> {
        let pause = self.pause;
        self.pause = PAUSE_MAX.min(2 * pause + Duration::from_millis(2));
        connection.check_interrupt()?;
        connection.wait(Duration::MAX, async { tokio::time::sleep(pause).await })
    }
}
