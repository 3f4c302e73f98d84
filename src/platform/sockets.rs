//! Listening sockets, over TCP or a file.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use super::system;

/// A client whose machine has been silent for this long is gone. TCP finds that out, because a
/// client that is busy training does not answer HTTP/2 pings.
const SILENCE_MAX: Duration = Duration::from_secs(60);
/// After a restart, every client comes back at once.
const BACKLOG: u32 = 4096;

pub enum Socket {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(system::sockets::PrivateSocket),
}

/// A connection that belongs to no runtime yet.
pub enum Accepted {
    Tcp(std::net::TcpStream),
    #[cfg(unix)]
    Unix(std::os::unix::net::UnixStream),
}

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

impl Socket {
    /// Also gives the address with its real port.
    pub fn bind_tcp(address: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        system::sockets::bind_alone(&socket, address)?;
        let address = socket.local_addr()?;
        Ok((Self::Tcp(socket.listen(BACKLOG)?), address))
    }

    #[cfg(unix)]
    pub async fn bind_unix(path: &Path) -> io::Result<Self> {
        system::sockets::PrivateSocket::bind(path, BACKLOG).await.map(Self::Unix)
    }

    #[cfg(windows)]
    pub async fn bind_unix(_path: &Path) -> io::Result<Self> {
        Err(io::Error::other(super::UNIX_SOCKET_REFUSAL.unwrap_or_default()))
    }

    pub async fn accept(&self) -> io::Result<Accepted> {
        match self {
            Self::Tcp(listener) => {
                let stream = listener.accept().await?.0.into_std()?;
                // macOS refuses options once the client has hung up, and that is no failure of ours.
                tune(&stream).ok();
                Ok(Accepted::Tcp(stream))
            }
            #[cfg(unix)]
            Self::Unix(socket) => socket.listener.accept().await?.0.into_std().map(Accepted::Unix),
        }
    }
}

fn tune(stream: &std::net::TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    // Keepalive does not cover a connection that has a reply on its way.
    #[cfg(target_os = "linux")]
    SockRef::from(stream).set_tcp_user_timeout(Some(SILENCE_MAX))?;
    let probes = TcpKeepalive::new().with_time(SILENCE_MAX / 2).with_interval(SILENCE_MAX / 6);
    SockRef::from(stream).set_tcp_keepalive(&probes.with_retries(3))
}

impl Accepted {
    /// Ties the connection to this thread's runtime.
    pub fn into_stream(self) -> io::Result<Box<dyn Stream>> {
        Ok(match self {
            Self::Tcp(stream) => Box::new(TcpStream::from_std(stream)?),
            #[cfg(unix)]
            Self::Unix(stream) => Box::new(tokio::net::UnixStream::from_std(stream)?),
        })
    }
}
