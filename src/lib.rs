//! A reinforcement-learning environment for Dummy, the snake game of Baekjoon problem 3190.
//!
//! Each module uses only those before it: [`platform`], [`parallel`], [`game`], [`script`],
//! [`render`], [`env`](mod@env), [`agents`], [`run`], [`scoring`], [`replay`], [`tasks`], `wire`,
//! then `client` and `server`, which do not use each other, and `cli`.
//!
//! The Cargo features `client`, `server` and `cli` are on by default. Without them, the crate is
//! the engine alone, with no network or terminal libraries.

#![warn(clippy::missing_errors_doc, clippy::missing_panics_doc)]

pub mod agents;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "client")]
pub mod client;
pub mod env;
pub mod game;
pub mod parallel;
pub mod platform;
pub mod render;
pub mod replay;
pub mod run;
pub mod scoring;
pub mod script;
#[cfg(feature = "server")]
pub mod server;
pub mod tasks;
#[cfg(any(feature = "client", feature = "server"))]
pub mod wire;

#[cfg(all(doctest, feature = "client"))]
#[doc = include_str!("../docs/grpc.md")]
struct GrpcPage;
