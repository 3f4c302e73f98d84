use std::convert::Infallible;
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpSocket, UnixListener, UnixSocket, UnixStream};

use super::Access;
use crate::wire::Address;

/// A client whose machine has been silent for this long is gone. TCP finds that out, because a
/// client that is busy training does not answer HTTP/2 pings.
const SILENCE_MAX: Duration = Duration::from_secs(60);
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
/// After a restart, every client comes back at once.
const BACKLOG: u32 = 4096;

/// A bound socket, and who may use it. Connections queue from now on.
pub struct Listener {
    pub(in crate::server) socket: Socket,
    pub(in crate::server) address: Address,
    pub(in crate::server) access: Access,
}

pub(in crate::server) enum Socket {
    Tcp(TcpListener),
    Unix(UnixListener, SocketFile),
}

/// A connection that belongs to no runtime yet.
pub(in crate::server) enum Accepted {
    Tcp(std::net::TcpStream),
    Unix(std::os::unix::net::UnixStream),
}

/// Removes the file of a Unix socket when the server ends.
pub(in crate::server) struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).ok();
    }
}

impl Listener {
    /// # Errors
    /// If the address cannot be bound, or is beyond loopback and `access` does not protect it.
    pub async fn bind(address: &Address, access: Access) -> io::Result<Self> {
        let (socket, address) = match address {
            Address::Tcp(address) => {
                let listener = bind_tcp(address, &access).await?;
                let address = Address::Tcp(listener.local_addr()?.to_string());
                (Socket::Tcp(listener), address)
            }
            Address::Unix(_) if access.tls().is_some() => {
                return Err(io::Error::other("a Unix socket takes no TLS; leave out --tls-cert"));
            }
            Address::Unix(path) => (bind_unix(path).await?, address.clone()),
        };
        Ok(Self { socket, address, access })
    }

    /// The address with its real port, if port 0 was asked for.
    pub fn address(&self) -> &Address {
        &self.address
    }
}

impl Socket {
    pub async fn accept_each(self, mut serve: impl FnMut(Accepted)) -> Infallible {
        loop {
            match self.accept().await {
                Ok(accepted) => serve(accepted),
                // Most likely out of file descriptors, until some client leaves.
                Err(cause) => {
                    tracing::warn!(%cause, "could not accept a connection");
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            }
        }
    }

    async fn accept(&self) -> io::Result<Accepted> {
        let stream = match self {
            Self::Tcp(listener) => listener.accept().await?.0.into_std()?,
            Self::Unix(listener, _file) => {
                return listener.accept().await?.0.into_std().map(Accepted::Unix);
            }
        };
        stream.set_nodelay(true)?;
        let probes = TcpKeepalive::new().with_time(SILENCE_MAX / 2).with_interval(SILENCE_MAX / 6);
        SockRef::from(&stream).set_tcp_keepalive(&probes.with_retries(3))?;
        // Keepalive does not cover a connection that has a reply on its way.
        #[cfg(target_os = "linux")]
        SockRef::from(&stream).set_tcp_user_timeout(Some(SILENCE_MAX))?;
        Ok(Accepted::Tcp(stream))
    }
}

async fn bind_tcp(address: &str, access: &Access) -> io::Result<TcpListener> {
    let mut bound = Err(io::Error::other("the host has no address"));
    for address in tokio::net::lookup_host(address).await? {
        access.check_exposure(address.ip()).map_err(io::Error::other)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() };
        bound = socket.and_then(|socket| {
            // A restarted server must get its port back at once.
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        });
        if bound.is_ok() {
            break;
        }
    }
    bound
}

async fn bind_unix(path: &Path) -> io::Result<Socket> {
    // A killed server leaves its socket file behind. Any other file is not ours to remove.
    let is_socket =
        std::fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_socket());
    if is_socket
        && UnixStream::connect(path)
            .await
            .is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
    {
        std::fs::remove_file(path)?;
    }
    let socket = UnixSocket::new_stream()?;
    socket.bind(path)?;
    let file = SocketFile(path.into());
    // Before listening, so that nobody but the owner can ever connect.
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o600))?;
    Ok(Socket::Unix(socket.listen(BACKLOG)?, file))
}
