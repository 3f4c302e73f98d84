use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::net::{TcpListener, UnixListener, UnixSocket, UnixStream};
use tokio_stream::wrappers::UnixListenerStream;
use tonic::transport::server::{Router, TcpIncoming};

use crate::wire::Address;

/// TCP's own keepalive, because a client that is busy training does not answer HTTP/2 pings.
const KEEPALIVE: Duration = Duration::from_secs(30);
const BACKLOG: u32 = 1024;

/// A bound socket. Connections queue from now on.
#[derive(Debug)]
pub struct Listener {
    socket: Socket,
    address: Address,
}

#[derive(Debug)]
enum Socket {
    Tcp(TcpListener),
    Unix(UnixListener, SocketFile),
}

/// Removes the file of a Unix socket when the server ends.
#[derive(Debug)]
struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).ok();
    }
}

impl Listener {
    pub async fn bind(address: &Address) -> io::Result<Self> {
        Ok(match address {
            Address::Tcp(address) => {
                let listener = TcpListener::bind(address).await?;
                Self {
                    address: Address::Tcp(listener.local_addr()?.to_string()),
                    socket: Socket::Tcp(listener),
                }
            }
            Address::Unix(path) => {
                Self { socket: bind_unix(path).await?, address: address.clone() }
            }
        })
    }

    /// The address with its real port, if port 0 was asked for.
    pub fn address(&self) -> &Address {
        &self.address
    }

    pub(super) async fn serve(
        self,
        router: Router,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), tonic::transport::Error> {
        match self.socket {
            Socket::Tcp(listener) => {
                // The server builder's own TCP options do not apply to a listener that we supply.
                let incoming = TcpIncoming::from(listener)
                    .with_nodelay(Some(true))
                    .with_keepalive(Some(KEEPALIVE));
                router.serve_with_incoming_shutdown(incoming, shutdown).await
            }
            Socket::Unix(listener, _file) => {
                router
                    .serve_with_incoming_shutdown(UnixListenerStream::new(listener), shutdown)
                    .await
            }
        }
    }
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
