use std::path::PathBuf;

use crate::client::{Connection, Target};
use crate::env::Error;
use crate::scoring::{Judge, LocalJudge};
use crate::wire::{Address, Token};

// The flags of every command that can work on a server.
#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Remote {
    /// Work on this server, with the same output: HOST:PORT or unix:PATH
    #[arg(long, value_name = "ADDRESS")]
    server: Option<Address>,
    /// A file with the server's token [default: the value of DUMMY_SNAKE_TOKEN, if it is set]
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,
    /// Use TLS, and trust this PEM certificate: the server's or its issuer's
    #[arg(long, value_name = "FILE", requires = "server")]
    tls_ca: Option<PathBuf>,
    /// Send the token to another machine without TLS
    #[arg(long, requires = "server")]
    trusted_network: bool,
    /// How long to keep trying after the server is lost; 0 gives up at once
    #[arg(long, value_name = "SECS", requires = "server")]
    #[arg(default_value_t = Target::DEFAULT_RECOVERY.as_secs_f64())]
    recovery_secs: f64,
}

impl Remote {
    /// The server or else this process, and how many threads keep `threads` cores busy with it.
    pub fn judge(self, threads: usize) -> Result<(Box<dyn Judge>, usize), Error> {
        Ok(match self.target()? {
            Some(target) => {
                (Box::new(Connection::open(&target)?), Connection::threads_for(threads))
            }
            None => (Box::new(LocalJudge { threads, interrupted: || false }), threads),
        })
    }

    pub fn target(self) -> Result<Option<Target>, Error> {
        let Self { server: Some(address), tls_ca, trusted_network, .. } = self else {
            return Ok(None);
        };
        let token = Token::find(self.token_file.as_deref())?;
        let recovery = Target::recovery_from_secs(self.recovery_secs)?;
        Ok(Some(Target { token, tls_ca, trusted_network, recovery, ..address.into() }))
    }
}
