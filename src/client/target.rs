use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::env::Error;
use crate::wire::{Address, Token};

/// Over a year, and far from overflowing a clock.
const RECOVERY_MAX_SECS: f64 = 1e8;

/// A server, and how to reach it.
///
/// ```
/// use dummy_snake::client::Target;
///
/// let target = Target { token: Some("sesame".parse()?), .."snake.example:50051".parse()? };
/// assert!(target.uses_tls());
/// # Ok::<(), dummy_snake::env::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub address: Address,
    /// [`Token::find`] reads one from a file or the environment.
    pub token: Option<Token>,
    /// A PEM file with the server's certificate or its issuer's, to trust in place of the system's.
    pub tls_ca: Option<PathBuf>,
    /// Lets the token go to another machine without TLS.
    pub trusted_network: bool,
    /// How long to keep trying after the server is lost. Zero turns recovery off.
    pub recovery: Duration,
    /// Whether the work is part of a job that is under way, perhaps in another process. Even its
    /// first call then waits for a server that is restarting, or for its turn on one that is full.
    pub under_way: bool,
    /// Labels the pools that are made there, on the page of `serve --watch`. It may be empty.
    pub pool_name: String,
}

impl Target {
    pub const DEFAULT_RECOVERY: Duration = Duration::from_secs(60);

    /// A user's number of seconds as a value for [`Self::recovery`].
    ///
    /// # Errors
    /// [`Error::Invalid`] if it is negative, NaN or above the limit.
    pub fn recovery_from_secs(secs: f64) -> Result<Duration, Error> {
        let recovery = Duration::try_from_secs_f64(secs).ok();
        recovery.filter(|_| secs <= RECOVERY_MAX_SECS).ok_or_else(|| {
            Error::Invalid(format!(
                "recovery_secs must be from 0 to {RECOVERY_MAX_SECS}, not {secs}"
            ))
        })
    }

    /// TLS is used if asked for, and wherever a token would otherwise leave the machine in clear.
    pub fn uses_tls(&self) -> bool {
        self.tls_ca.is_some()
            || (self.token.is_some() && !self.address.is_local() && !self.trusted_network)
    }
}

impl From<Address> for Target {
    fn from(address: Address) -> Self {
        let recovery = Self::DEFAULT_RECOVERY;
        Self {
            address,
            token: None,
            tls_ca: None,
            trusted_network: false,
            recovery,
            under_way: false,
            pool_name: String::new(),
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(address: &str) -> Result<Self, Error> {
        address.parse::<Address>().map(Self::from)
    }
}
