//! The render modes.

use std::collections::BTreeMap;

use dummy_snake::env::Episode;
use dummy_snake::render::{Picture, Scene, Text};
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde::Deserialize;

use crate::array_pool::UnsharedArray;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Ansi,
    RgbArray,
}

/// Draws the envs of one pool. It keeps a picture for each limit on the side.
#[derive(Default)]
pub struct Frames(BTreeMap<Option<usize>, Picture>);

impl Frames {
    /// A picture shrinks to `side_max` pixels, as far as one pixel a cell allows.
    pub fn draw<'py>(
        &mut self,
        py: Python<'py>,
        mode: Mode,
        episode: &Episode,
        side_max: Option<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let scene = Scene { board: &episode.board, ending: episode.ending };
        match mode {
            Mode::Ansi => Ok(PyString::new(py, &Text::plain(scene).to_string()).into_any()),
            Mode::RgbArray => {
                let picture = self.0.entry(side_max).or_insert_with(|| fitted(scene, side_max));
                let mut pixels = UnsharedArray::zeros(py, &[picture.side(), picture.side(), 3])?;
                py.detach(|| picture.draw_rgb(scene, pixels.slice()));
                Ok(pixels.share(py).into_any())
            }
        }
    }
}

fn fitted(scene: Scene, side_max: Option<usize>) -> Picture {
    let usual = Picture::for_viewing(scene.board.size());
    match side_max.filter(|&side_max| side_max < usual.side()) {
        Some(side) => Picture::new(scene.board.size(), (side / usize::from(scene.side())).max(1)),
        None => usual,
    }
}
