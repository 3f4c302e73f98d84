use dummy_snake::agents::solver;
use dummy_snake::env::{Apples, Config, Env, Error, Levels, Settings, Transcript};
use dummy_snake::game::Layout;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::convert::{argument, detached, from_python};
use crate::interrupts::interrupted;

/// Steps, whether they are the fewest, the lower bound, the judge's file and the actions.
type Solved<'py> = (u32, bool, u32, String, Bound<'py, PyArray1<i64>>);

#[pyfunction]
pub fn solve<'py>(
    py: Python<'py>,
    settings: &Bound<PyAny>,
    level: &Bound<PyAny>,
    time_limit: &Bound<PyAny>,
) -> PyResult<Solved<'py>> {
    let (settings, level) = (from_python(settings)?, argument("level", level)?);
    let secs: Option<f64> = argument("time_limit", time_limit)?;
    let (solution, text) = detached(py, || {
        let time_limit = solver::time_limit(secs.unwrap_or(solver::TIME_LIMIT_DEFAULT_SECS))?;
        let layout = layout(&settings, level)?;
        let solution = solver::solve(&layout, time_limit, interrupted)?;
        let text = solution.game(layout).to_string();
        Ok((solution, text))
    })?;
    let actions: Vec<i64> = solution.actions().map(|turn| turn as i64).collect();
    let actions = actions.into_pyarray(py);
    Ok((solution.steps(), solution.is_shortest(), solution.lower_bound(), text, actions))
}

/// The board on which an env with these settings starts this level.
fn layout(settings: &Settings, level: Option<i64>) -> Result<Layout, Error> {
    let config = Config::new(settings)?;
    let level = level.map(|level| Levels::check("level", level)).transpose()?;
    if level.is_none() && matches!(config.apples, Apples::Count(1..)) {
        return Err(Error::Invalid("give a board, a level, or apples as a list of cells".into()));
    }
    let env = Env::at_level(&config, level);
    Ok(Transcript::default().game(&env.episode().board)?.layout)
}
