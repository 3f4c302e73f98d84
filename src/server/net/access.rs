//! Who may call a server.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::BoolishValueParser;
use http::uri::Authority;
use tokio_rustls::rustls::{self, ServerConfig, crypto::ring};

use crate::env::Error;
use crate::wire::Token;
use crate::wire::credentials::{read_certificates, read_key, unusable};

/// Where a server finds its credentials.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Access")]
pub struct AccessFlags {
    /// A file with the token that every client must send [default: the value of
    /// DUMMY_SNAKE_TOKEN, if it is set]
    #[arg(long, value_name = "FILE", env = "DUMMY_SNAKE_TOKEN_FILE")]
    pub token_file: Option<PathBuf>,
    /// Serve TLS with this PEM certificate chain, the server's own certificate first
    #[arg(long, value_name = "FILE", env = "DUMMY_SNAKE_TLS_CERT")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", env = "DUMMY_SNAKE_TLS_KEY")]
    pub tls_key: Option<PathBuf>,
    /// Listen beyond loopback even without a token or TLS
    #[arg(long, env = "DUMMY_SNAKE_TRUSTED_NETWORK", value_parser = BoolishValueParser::new())]
    pub trusted_network: bool,
    /// A domain name by which HTTP clients and browsers reach this server; may be given many times
    #[arg(long, value_name = "NAME", env = "DUMMY_SNAKE_ALLOW_HOST", value_delimiter = ',')]
    pub allow_host: Vec<Authority>,
    /// Serve a live page at /, which shows every pool to whoever may use the server
    #[arg(long, env = "DUMMY_SNAKE_WATCH", value_parser = BoolishValueParser::new())]
    pub watch: bool,
}

/// A server's credentials. The default has none, and so is for loopback and Unix sockets only.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub(in crate::server) flags: AccessFlags,
    pub(super) token: Option<Token>,
    pub(super) tls: Option<Arc<ServerConfig>>,
}

impl Access {
    /// Reads the files, and [`Token::VARIABLE`] if no file has the token.
    ///
    /// # Errors
    /// [`Error::Invalid`] if a file cannot be used, or only one of a certificate and a key is given.
    pub fn load(flags: &AccessFlags) -> Result<Self, Error> {
        let tls = match (&flags.tls_cert, &flags.tls_key) {
            (Some(certificate), Some(key)) => Some(tls_config(certificate, key)?),
            (None, None) => None,
            _ => return Err(Error::Invalid("TLS needs both --tls-cert and --tls-key".into())),
        };
        Ok(Self { flags: flags.clone(), token: Token::find(flags.token_file.as_deref())?, tls })
    }

    /// Whether the server may listen on this address.
    ///
    /// # Errors
    /// [`Error::Invalid`] if other machines can reach it, and a token or TLS is missing.
    pub fn check_exposure(&self, bound: IpAddr) -> Result<(), Error> {
        if self.flags.trusted_network || bound.to_canonical().is_loopback() {
            return Ok(());
        }
        let token = format!("a token (--token-file or {})", Token::VARIABLE);
        let tls = "TLS (--tls-cert and --tls-key)";
        let missing = match (&self.token, &self.tls) {
            (Some(_), Some(_)) => return Ok(()),
            (Some(_), None) => tls.into(),
            (None, Some(_)) => token,
            (None, None) => format!("{token} and {tls}"),
        };
        Err(Error::Invalid(format!(
            "other machines can reach {bound}, so the server needs {missing}; \
             or pass --trusted-network if everybody on the network may use it and see its traffic"
        )))
    }

    /// Whether a call may go ahead, judged by its headers alone.
    pub(in crate::server) fn admit(&self, headers: &http::HeaderMap) -> Result<(), Error> {
        let Some(token) = &self.token else { return Ok(()) };
        let fault = match headers.get(http::header::AUTHORIZATION) {
            Some(header) if token.matches(header) => return Ok(()),
            Some(_) => "the token is not this server's",
            None => "this server needs a token",
        };
        tracing::warn!("denied a call without the right token");
        metrics::counter!("dummy_snake_denials_total").increment(1);
        Err(Error::Denied(format!(
            "{fault}; set {}, pass --token-file (token= in Python), \
             or send `authorization: Bearer TOKEN`",
            Token::VARIABLE
        )))
    }
}

fn tls_config(certificate: &Path, key: &Path) -> Result<Arc<ServerConfig>, Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is what tonic uses")]
    let provider = Arc::new(ring::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_no_client_auth()
        .with_single_cert(read_certificates(certificate)?, read_key(key)?)
        .map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => {
                unusable(key, "this is not the key of the first certificate in --tls-cert")
            }
            rustls::Error::InvalidCertificate(_) => unusable(certificate, error),
            _ => unusable(key, error),
        })?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(config.into())
}
