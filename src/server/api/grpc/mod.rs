//! The services of the package `dummy_snake.v1`.

pub mod env;
pub mod run;
pub mod score;
pub mod solve;
