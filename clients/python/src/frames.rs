//! The render modes.

use std::sync::OnceLock;

use dummy_snake::env::Episode;
use dummy_snake::render::{Picture, Scene, Text};
use numpy::{IntoPyArray, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde::Deserialize;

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
                let mut pixels = vec![0; 3 * picture.side().pow(2)];
                py.detach(|| picture.draw_rgb(scene, &mut pixels));
                Ok(pixels.into_pyarray(py).reshape([picture.side(), picture.side(), 3])?.into_any())
            }
        }
    }
}
