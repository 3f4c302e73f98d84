//! From a target to a channel that works, or to an error that says what to change.

use std::error::Error as StdError;
use std::io;
use std::time::Duration;

use tokio_rustls::rustls::{self, CertificateError, RootCertStore};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{self, ClientTlsConfig, Endpoint};
use tonic::{Request, Status};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use super::Target;
use crate::env::Error;
use crate::platform::UNIX_SOCKET_REFUSAL;
use crate::wire::credentials::{read_certificates, unusable};
use crate::wire::{Address, FRAME_BYTES, Token};

/// HTTP/2's default window would cut a batch into many round trips.
const WINDOW_BYTES: u32 = 16 << 20;
const KEEPALIVE: Duration = Duration::from_secs(30);
const TLS_CA: &str = "--tls-ca (tls_ca= in Python)";

/// What the generated clients are made from. It adds the token to every call.
pub type Channel = InterceptedService<transport::Channel, Bearer>;

#[derive(Clone)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Bearer {
    fn new(token: Option<&Token>) -> Self {
        Self(token.map(|token| {
            let mut value = AsciiMetadataValue::try_from(token.header().as_bytes())
                .expect("a header value is a metadata value");
            value.set_sensitive(true);
            value
        }))
    }
}

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

/// A target whose files have been read, so that connecting again does not depend on them.
pub struct Dialler {
    pub target: Target,
    endpoint: Endpoint,
}

impl Dialler {
    pub fn new(target: &Target) -> Result<Self, Error> {
        let uri = match (&target.address, target.uses_tls()) {
            (Address::Tcp(address), false) => format!("http://{address}"),
            (Address::Tcp(address), true) => format!("https://{address}"),
            (Address::Unix(_), false) => match UNIX_SOCKET_REFUSAL {
                Some(refusal) => return Err(Error::Invalid(refusal.into())),
                None => target.address.to_string(),
            },
            (Address::Unix(_), true) => {
                return Err(Error::Invalid(format!("a Unix socket has no TLS; drop {TLS_CA}")));
            }
        };
        let mut endpoint = Endpoint::from_shared(uri)
            .map_err(|error| unreachable(target, &error))?
            .tcp_keepalive(Some(KEEPALIVE))
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_frame_size(FRAME_BYTES);
        if target.uses_tls() {
            endpoint = endpoint.tls_config(trust(target)?).map_err(|error| {
                let (address, cause) = (&target.address, cause(&error));
                Error::Denied(format!("cannot use TLS with {address}: {cause}; check {TLS_CA}"))
            })?;
        }
        Ok(Self { target: target.clone(), endpoint })
    }

    pub async fn connect(&self) -> Result<Channel, Error> {
        let target = &self.target;
        let channel = self.endpoint.connect().await.map_err(|error| {
            tls_refusal(target, &error).unwrap_or_else(|| unreachable(target, &error))
        })?;
        // HTTP/2 connects without hearing from the other side, so only a call shows that it
        // understands. Any status will do: one with a source was made here, by the transport.
        match HealthClient::new(channel.clone()).check(HealthCheckRequest::default()).await {
            Err(status) if status.source().is_some() => Err(not_understood(target, &status)),
            _ => Ok(InterceptedService::new(channel, Bearer::new(target.token.as_ref()))),
        }
    }
}

fn trust(target: &Target) -> Result<ClientTlsConfig, Error> {
    let Some(path) = &target.tls_ca else { return Ok(ClientTlsConfig::new().with_native_roots()) };
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(read_certificates(path)?);
    if store.is_empty() {
        return Err(unusable(path, "the certificate is damaged"));
    }
    Ok(ClientTlsConfig::new().trust_anchors(store.roots))
}

/// The innermost error, which is the only one that says much.
fn cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    // An `io::Error` leaves the error that it wraps out of its sources.
    let wrapped = error.downcast_ref().and_then(io::Error::get_ref).map(|inner| inner as _);
    wrapped.or(error.source()).map_or(error, cause)
}

fn unreachable(target: &Target, error: &transport::Error) -> Error {
    let (address, cause) = (&target.address, cause(error));
    Error::Connection(format!(
        "cannot connect to {address}: {cause}; is `dummy-snake serve` running there?"
    ))
}

/// A server that is going down looks the same, so this is worth another try.
fn not_understood(target: &Target, status: &Status) -> Error {
    let (address, cause) = (&target.address, cause(status));
    let advice = match address {
        Address::Tcp(_) if !target.uses_tls() => format!("if it serves TLS, pass {TLS_CA}"),
        _ => "is `dummy-snake serve` running there?".into(),
    };
    Error::Connection(format!("cannot connect to {address}: it hung up ({cause}); {advice}"))
}

/// The failures of a handshake that another try would meet again.
fn tls_refusal(target: &Target, error: &transport::Error) -> Option<Error> {
    use rustls::Error::{InvalidCertificate, InvalidMessage};
    let reason = match cause(error).downcast_ref()? {
        InvalidMessage(_) if target.tls_ca.is_some() => {
            format!("it does not serve TLS; drop {TLS_CA}")
        }
        InvalidMessage(_) => "it does not serve TLS, and the token would travel in clear; \
             to allow that, pass --trusted-network (trusted_network=True in Python)"
            .into(),
        InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature) => {
            format!("its certificate is not trusted; pass it, or its issuer's, as {TLS_CA}")
        }
        InvalidCertificate(CertificateError::Other(fault)) => format!(
            "its certificate is not one for a server ({fault}); \
             it needs basicConstraints=CA:FALSE and a subjectAltName"
        ),
        other => other.to_string(),
    };
    Some(Error::Denied(format!("cannot connect to {}: {reason}", target.address)))
}
