use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixSocket, UnixStream};
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;

use super::ServeError;
use super::lanes::Lanes;
use crate::wire::Address;

/// TCP's own keepalive, because a client that is busy training does not answer HTTP/2 pings.
const KEEPALIVE: Duration = Duration::from_secs(30);
/// How long calls in progress get to finish at shutdown. Idle streams would wait for ever.
const DRAIN_DEADLINE: Duration = Duration::from_secs(2);
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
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
        lanes: usize,
        routes: &Routes,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), ServeError> {
        match self.socket {
            Socket::Tcp(listener) => {
                let incoming = TcpIncoming::from(listener)
                    .with_nodelay(Some(true))
                    .with_keepalive(Some(KEEPALIVE));
                let lanes = Lanes::start(lanes, routes, TcpStream::from_std)?;
                accept(incoming.map(|stream| stream?.into_std()), lanes, shutdown).await
            }
            Socket::Unix(listener, _file) => {
                let incoming =
                    stream::poll_fn(move |context| listener.poll_accept(context).map(Some));
                let lanes = Lanes::start(lanes, routes, UnixStream::from_std)?;
                accept(incoming.map(|accepted| accepted?.0.into_std()), lanes, shutdown).await
            }
        }
    }
}

async fn accept<S: Send + 'static>(
    incoming: impl Stream<Item = io::Result<S>>,
    mut lanes: Lanes<S>,
    shutdown: impl Future<Output = ()>,
) -> Result<(), ServeError> {
    {
        let mut incoming = pin!(incoming.take_until(shutdown));
        while let Some(accepted) = incoming.next().await {
            match accepted {
                Ok(connection) => lanes.hand_over(connection),
                // Most likely out of file descriptors, until some client leaves.
                Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
            }
        }
    }
    tokio::time::timeout(DRAIN_DEADLINE, lanes.drain()).await.unwrap_or(Ok(()))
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
