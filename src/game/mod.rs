//! The rules of Dummy. Scoring, episodes and agents all move through [`Board::advance`].
//!
//! ```
//! use dummy_snake::game::{Board, Heading, Layout, Outcome};
//!
//! let mut board = Board::from(&Layout::new(2, [(1, 2)])?);
//! assert_eq!(board.advance(Heading::Right), Outcome::Ate);
//! assert_eq!(board.advance(Heading::Right), Outcome::HitWall);
//! assert_eq!((board.time(), board.length()), (2, 2));
//! # Ok::<(), dummy_snake::game::LayoutError>(())
//! ```

mod board;
mod direction;
mod ending;
mod grid;
mod layout;
mod state;
mod tile;

pub use board::{Board, ImpossibleState};
pub use direction::{Heading, Turn};
pub use ending::{Ending, Outcome};
pub use grid::{Grid, Spot};
pub use layout::{Cell, Layout, LayoutError, SIZE_MAX, SIZE_MIN};
pub use state::State;
pub use tile::Tile;
