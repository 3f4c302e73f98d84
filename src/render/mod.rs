//! A board as text and as a picture, with the fatal move marked.
//!
//! ```
//! use dummy_snake::game::{Board, Ending, Layout};
//! use dummy_snake::render::{Picture, Scene, Text};
//!
//! let board = Board::from(&Layout::new(2, [(2, 2)])?);
//! let scene = Scene { board: &board, ending: Ending::Running };
//! assert_eq!(Text::plain(scene).to_string(), "########\n##@>. ##\n##. ()##\n########\n");
//!
//! let picture = Picture::for_viewing(board.size());
//! let mut pixels = vec![0; 3 * picture.side().pow(2)];
//! picture.draw_rgb(scene, &mut pixels);
//! # Ok::<(), dummy_snake::game::LayoutError>(())
//! ```

mod picture;
mod scene;
mod sprite;
mod text;

pub use picture::Picture;
pub use scene::{Place, Scene};
pub use sprite::Rgb;
pub use text::Text;
