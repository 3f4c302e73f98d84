use std::io;
use std::net::SocketAddr;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tokio::net::{TcpSocket, UnixListener, UnixSocket, UnixStream};

/// Takes a port that no other server has, even if connections of its last server are still closing.
pub fn bind_alone(socket: &TcpSocket, address: SocketAddr) -> io::Result<()> {
    socket.set_reuseaddr(true)?;
    socket.bind(address)
}

/// A Unix socket that only its owner can use. Its file is removed when the server ends.
pub struct PrivateSocket {
    pub listener: UnixListener,
    _file: SocketFile,
}

struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).ok();
    }
}

impl PrivateSocket {
    pub async fn bind(path: &Path, backlog: u32) -> io::Result<Self> {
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
        let _file = SocketFile(path.into());
        // Before listening, so that nobody but the owner can ever connect.
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o600))?;
        Ok(Self { listener: socket.listen(backlog)?, _file })
    }
}
