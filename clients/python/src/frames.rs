//! The render modes.

use std::sync::OnceLock;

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

/// Draws the envs of one pool.
#[derive(Default)]
pub struct Frames(OnceLock<Picture>);

impl Frames {
    pub fn draw<'py>(
        &self,
        py: Python<'py>,
        mode: Mode,
        episode: &Episode,
    ) -> PyResult<Bound<'py, PyAny>> {
        let scene = Scene { board: &episode.board, ending: episode.ending };
        match mode {
            Mode::Ansi => Ok(PyString::new(py, &Text::plain(scene).to_string()).into_any()),
            Mode::RgbArray => {
                let picture = self.0.get_or_init(|| Picture::for_viewing(scene.board.size()));
                let mut pixels = UnsharedArray::zeros(py, &[picture.side(), picture.side(), 3])?;
                py.detach(|| picture.draw_rgb(scene, pixels.slice()));
                Ok(pixels.share(py).into_any())
            }
        }
    }
}
