//! Blocking clients for a server. Each drives a runtime of its own, so do not call one from async
//! code; the generated clients in [`crate::wire::proto`] serve there.
//!
//! ```no_run
//! use dummy_snake::client::{Connection, RemotePool};
//! use dummy_snake::env::{Autoreset, Batch, Pool, PoolSpec, Reset, Settings};
//!
//! let spec = PoolSpec::new(&Settings::default(), 64, Autoreset::NextStep)?;
//! let mut batch = Batch::new(&spec);
//! let mut pool = RemotePool::new(Connection::open(&"127.0.0.1:50051".parse()?)?, spec, None)?;
//! pool.reset(&Reset::seeded(0), batch.rows())?;
//! pool.step(&[0; 64], batch.rows())?;
//! # Ok::<(), dummy_snake::env::Error>(())
//! ```

mod connection;
mod dial;
mod journal;
mod link;
mod mirror;
mod parts;
mod play;
mod pool;
mod reached;
mod retry;
mod run;
mod score;
mod target;

pub use connection::Connection;
pub use pool::RemotePool;
pub use target::Target;
