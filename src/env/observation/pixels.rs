//! The rendered board.

use std::sync::{Arc, OnceLock};

use crate::game::{Board, Ending};
use crate::render::{Picture, Scene};

/// The least that the usual Atari network takes.
const SIDE_MIN: usize = 36;
/// The least that shows the heading and the order of the body.
const SCALE_MIN: usize = 3;

/// Draws boards of one size.
#[derive(Clone, Debug)]
pub struct Pixels {
    size: u16,
    /// Made on first use, so that settings can be checked before anything large is allocated.
    picture: Arc<OnceLock<Picture>>,
}

impl Pixels {
    pub fn new(size: u16) -> Self {
        Self { size, picture: Arc::default() }
    }

    fn scale(&self) -> usize {
        Picture::scale_for(self.size, SIDE_MIN).max(SCALE_MIN)
    }

    pub fn side(&self) -> usize {
        (usize::from(self.size) + 2) * self.scale()
    }

    #[inline]
    pub fn write(board: &Board, pixels: &Self, out: &mut [u8]) {
        let picture = pixels.picture.get_or_init(|| Picture::new(pixels.size, pixels.scale()));
        picture.draw_rgb(Scene { board, ending: Ending::Running }, out);
    }
}

impl PartialEq for Pixels {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size
    }
}
