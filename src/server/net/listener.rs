use std::convert::Infallible;
use std::io;
use std::time::Duration;

use super::Access;
use crate::platform::sockets::{Accepted, Socket};
use crate::wire::Address;

const ACCEPT_RETRY: Duration = Duration::from_millis(50);

/// A bound socket, and who may use it. Connections queue from now on.
pub struct Listener {
    socket: Socket,
    address: Address,
    pub(in crate::server) access: Access,
}

impl Listener {
    /// # Errors
    /// If the address cannot be bound, or is beyond loopback and `access` does not protect it.
    pub async fn bind(address: &Address, access: Access) -> io::Result<Self> {
        let (socket, address) = match address {
            Address::Tcp(address) => bind_tcp(address, &access).await?,
            Address::Unix(_) if access.tls.is_some() => {
                return Err(io::Error::other("a Unix socket takes no TLS; leave out --tls-cert"));
            }
            Address::Unix(path) => (Socket::bind_unix(path).await?, address.clone()),
        };
        Ok(Self { socket, address, access })
    }

    /// The address with its real port, if port 0 was asked for.
    pub fn address(&self) -> &Address {
        &self.address
    }

    pub(in crate::server) async fn accept_each(self, serve: impl Fn(Accepted)) -> Infallible {
        loop {
            if let Err(cause) = self.socket.accept().await.map(&serve) {
                // Most likely out of file descriptors, until some client leaves.
                tracing::warn!(%cause, "could not accept a connection");
                tokio::time::sleep(ACCEPT_RETRY).await;
            }
        }
    }
}

/// Takes the first of the host's addresses that can be bound.
async fn bind_tcp(address: &str, access: &Access) -> io::Result<(Socket, Address)> {
    let mut failure = io::Error::other("the host has no address");
    for address in tokio::net::lookup_host(address).await? {
        access.check_exposure(address.ip()).map_err(io::Error::other)?;
        match Socket::bind_tcp(address) {
            Ok((socket, bound)) => return Ok((socket, Address::Tcp(bound.to_string()))),
            Err(error) => failure = error,
        }
    }
    Err(failure)
}
