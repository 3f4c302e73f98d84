//! The proto messages, and their conversions to and from this crate's types.

mod address;
mod arrays;
mod busy_poll;
pub(crate) mod credentials;
mod enums;
mod packed;
mod pool;
mod run;
mod score;
mod settings;
mod solve;
mod status;
mod token;

pub use address::Address;
pub(crate) use busy_poll::BusyPoll;
pub use token::Token;

/// The generated messages and clients of the package `dummy_snake.v1`.
#[allow(clippy::large_enum_variant, clippy::missing_errors_doc)]
pub mod proto {
    tonic::include_proto!("dummy_snake.v1");

    /// The encoded `FileDescriptorSet`, for reflection.
    pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
}

/// A header of every response. Its value goes up when the same request comes to mean something
/// else, so that our client refuses a server that would silently play or score in another way.
pub(crate) const REVISION: (&str, &str) = ("dummy-snake-revision", "2");
/// The largest response. Protobuf's own limit is 2 GiB.
pub const RESPONSE_MAX_BYTES: usize = 1 << 30;
/// HTTP/2's default frames would cut a batch into many pieces.
pub(crate) const FRAME_BYTES: u32 = 1 << 20;
