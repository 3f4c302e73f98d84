//! gRPC's framing, for our services and for dm_env_rpc.
//!
//! tonic's own would decode a request before its memory is reserved, do so on the connection's
//! thread however large it is, and keep a stream's largest buffers until it ends.

mod deadline;
mod decoded_size;
mod replies;
mod requests;

pub use deadline::Deadline;
pub use replies::{Replies, Reply, body, response};
pub use requests::Requests;

/// gRPC puts a flag for compression and a big-endian length before each message.
const PREFIX_BYTES: usize = 5;
