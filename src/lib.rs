//! A reinforcement-learning environment for Dummy, the snake game of Baekjoon problem 3190.
//!
//! Each module uses only those before it: [`machine`], [`parallel`], [`game`], [`script`], [`render`],
//! [`env`](mod@env), [`agents`], [`run`], [`wire`], then [`client`] and [`server`], which do not
//! use each other, and [`cli`].

pub mod agents;
pub mod cli;
pub mod client;
pub mod env;
pub mod game;
pub mod machine;
pub mod parallel;
pub mod render;
pub mod run;
pub mod script;
pub mod server;
pub mod wire;

#[cfg(doctest)]
#[doc = include_str!("../docs/grpc.md")]
struct GrpcPage;
