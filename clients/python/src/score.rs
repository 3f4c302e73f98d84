use dummy_snake::env::Error;
use dummy_snake::script::{self, Notation, Playable, Scorer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::{connect, detached};

/// The seconds, ending, length, apples eaten and time of clearing of the one game in `saved`.
#[pyfunction]
pub fn score(
    py: Python,
    saved: &[u8],
    address: Option<&str>,
) -> PyResult<(u64, u8, u32, u32, Option<u64>)> {
    let invalid = |error: &dyn std::error::Error| Error::Invalid(error.to_string());
    let score = detached(py, || {
        let text = script::read_text(saved).map_err(|error| invalid(&error))?;
        let game = script::parse_game(&text, Notation::Turns).map_err(|error| invalid(&error))?;
        match address {
            None => Ok(game.score()),
            Some(address) => {
                let mut scores =
                    connect(address)?.score(&Scorer::default(), [&Playable::from(game)])?;
                scores.remove(0).map_err(|error| invalid(&error))
            }
        }
    })?;
    Ok((score.seconds, score.ending as u8, score.length, score.apples_eaten, score.cleared_at))
}

/// The text of a saved file.
#[pyfunction]
pub fn read_text(saved: &[u8]) -> PyResult<String> {
    let text =
        script::read_text(saved).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}
