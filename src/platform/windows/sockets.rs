use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::os::windows::io::AsRawSocket;

use tokio::net::TcpSocket;
use windows_sys::Win32::Networking::WinSock::{SO_EXCLUSIVEADDRUSE, SOL_SOCKET, setsockopt};

/// Takes a port that no other server has, even if connections of its last server are still closing.
/// Unix's `SO_REUSEADDR` would here let two servers share it.
pub fn bind_alone(socket: &TcpSocket, address: SocketAddr) -> io::Result<()> {
    set_exclusive(socket, true)?;
    // Closing connections can refuse an exclusive bind. A listener refuses a plain one too.
    let bound = socket.bind(address).or_else(|_| {
        set_exclusive(socket, false)?;
        socket.bind(address)
    });
    bound.map_err(|error| match error.kind() {
        ErrorKind::PermissionDenied => {
            io::Error::new(ErrorKind::AddrInUse, "the port is in use, or reserved by Windows")
        }
        _ => error,
    })
}

fn set_exclusive(socket: &TcpSocket, is_exclusive: bool) -> io::Result<()> {
    let (socket, value) = (socket.as_raw_socket() as usize, i32::from(is_exclusive).to_ne_bytes());
    let (place, bytes) = (value.as_ptr(), value.len() as i32);
    // SAFETY: the socket is open, and the value has the length that is given.
    match unsafe { setsockopt(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, place, bytes) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
