//! Listening sockets, over TCP or a file.

use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream, UnixListener, UnixSocket, UnixStream};

/// A client whose machine has been silent for this long is gone. TCP finds that out, because a
/// client that is busy training does not answer HTTP/2 pings.
const SILENCE_MAX: Duration = Duration::from_secs(60);
/// After a restart, every client comes back at once.
const BACKLOG: u32 = 4096;

pub enum Socket {
    Tcp(TcpListener),
    Unix(UnixListener, SocketFile),
}

/// A connection that belongs to no runtime yet.
pub enum Accepted {
    Tcp(std::net::TcpStream),
    Unix(std::os::unix::net::UnixStream),
}

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// Removes the file of a Unix socket when the server ends.
pub struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).ok();
    }
}

impl Socket {
    /// Also gives the address with its real port.
    pub fn bind_tcp(address: SocketAddr) -> io::Result<(Self, SocketAddr)> {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // A restarted server must get its port back at once.
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        let address = socket.local_addr()?;
        Ok((Self::Tcp(socket.listen(BACKLOG)?), address))
    }

    pub async fn bind_unix(path: &Path) -> io::Result<Self> {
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
        Ok(Self::Unix(socket.listen(BACKLOG)?, file))
    }

    pub async fn accept(&self) -> io::Result<Accepted> {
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

impl Accepted {
    /// Ties the connection to this thread's runtime.
    pub fn into_stream(self) -> io::Result<Box<dyn Stream>> {
        Ok(match self {
            Self::Tcp(stream) => Box::new(TcpStream::from_std(stream)?),
            Self::Unix(stream) => Box::new(UnixStream::from_std(stream)?),
        })
    }
}
