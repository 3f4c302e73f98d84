use dummy_snake::agents::solver;
use dummy_snake::env::{Apples, Config, Env, Error, Levels, Settings};
use dummy_snake::game::Layout;
use dummy_snake::script::{Game, Notation, Script};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::convert::{argument, detached, from_python};
use crate::judge::Judging;
use crate::target::target_of;

/// Steps, whether they are the fewest, the lower bound, the judge's file, the actions and the script.
type Solved<'py> = (u32, bool, u32, String, Bound<'py, PyArray1<i64>>, String);

#[pyfunction]
pub fn solve<'py>(
    settings: &Bound<'py, PyAny>,
    level: &Bound<PyAny>,
    time_limit: &Bound<PyAny>,
    moves: &Bound<PyAny>,
    target: &Bound<PyAny>,
) -> PyResult<Solved<'py>> {
    let (py, target) = (settings.py(), target_of(target)?);
    let (settings, level) = (from_python(settings)?, argument("level", level)?);
    let (secs, moves): (Option<f64>, Notation) =
        (argument("time_limit", time_limit)?, argument("moves", moves)?);
    let (solution, text, script) = detached(py, || {
        let time_limit = solver::time_limit(secs.unwrap_or(solver::TIME_LIMIT_DEFAULT_SECS))?;
        let boards = [layout(&settings, level)?];
        let solution = Judging::new(target, Some(1))?.judge.solve(&boards, time_limit)?.remove(0);
        let [layout] = boards;
        let game = solution.game(layout);
        Ok((solution, game.text(moves), game.script.text(moves)))
    })?;
    let actions: Vec<i64> = solution.actions().map(|turn| turn as i64).collect();
    let actions = actions.into_pyarray(py);
    Ok((solution.steps(), solution.is_shortest(), solution.lower_bound(), text, actions, script))
}

#[pyfunction]
pub fn board(settings: &Bound<PyAny>, level: &Bound<PyAny>) -> PyResult<String> {
    let (py, settings, level) = (level.py(), from_python(settings)?, argument("level", level)?);
    detached(py, || {
        Ok(Game { layout: layout(&settings, Some(level))?, script: Script::default() }.to_string())
    })
}

/// The board on which an env with these settings starts this level.
fn layout(settings: &Settings, level: Option<i64>) -> Result<Layout, Error> {
    let config = Config::new(settings)?;
    let level = level.map(|level| Levels::check("level", level)).transpose()?;
    if level.is_none() && matches!(config.apples, Apples::Count(1..)) {
        return Err(Error::Invalid("give a board, a level, or apples as a list of cells".into()));
    }
    Ok(Env::layout_at(&config, level.unwrap_or(0)))
}
