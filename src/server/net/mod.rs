//! Sockets, credentials, and the threads that connections live on.

mod access;
mod connection;
mod listener;
mod site;
mod threads;

pub use access::{Access, AccessFlags};
pub(super) use connection::serve;
pub use listener::Listener;
pub(super) use site::check_site;
pub(super) use threads::Threads;
