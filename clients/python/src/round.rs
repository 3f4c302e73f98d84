//! Hands out the episodes of a run to the envs that a policy plays.

use dummy_snake::env::InfoColumn;
use dummy_snake::game::{Ending, Heading};
use dummy_snake::run::{Plan, Record};
use dummy_snake::script::MoveLog;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::Serialize;

use crate::infos::info_keys;
use crate::interrupts::check_interrupts;
use crate::records;
use crate::run::PyRun;

/// An env whose episode ends takes the next. Once none is left, its steps are ignored.
#[pyclass(name = "Round", module = "_dummy_snake.native")]
pub struct PyRound {
    plan: Plan,
    /// The row of each env's episode.
    playing: Vec<Option<usize>>,
    /// One for each episode that has begun.
    rows: Vec<Record>,
    /// If moves are kept, the heading and the moves of each of those episodes.
    moves: Option<Vec<(Heading, MoveLog)>>,
}

/// What a pool's `reset` takes for one env.
#[derive(Serialize)]
struct Start {
    index: usize,
    seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<u64>,
}

#[pymethods]
impl PyRound {
    #[new]
    fn new(run: &PyRun, first: u64, episodes: u64, num_envs: usize, with_moves: bool) -> Self {
        let mut plan = run.plan.clone();
        plan.episodes = first..first + episodes;
        Self {
            plan,
            playing: vec![None; num_envs],
            rows: Vec::new(),
            moves: with_moves.then(Vec::new),
        }
    }

    /// Gives episodes to the idle envs while any is left, and returns their starts.
    fn starts<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let idle = self.playing.iter_mut().enumerate().filter(|(_, row)| row.is_none());
        let mut starts = Vec::new();
        for ((index, row), episode) in idle.zip(self.plan.episodes.clone()) {
            *row = Some(self.rows.len());
            self.rows.push(Record { level: 0, steps: 0, apples: 0, ending: Ending::Running });
            self.moves
                .iter_mut()
                .for_each(|moves| moves.push((Heading::START, MoveLog::default())));
            let (seed, level) = (self.plan.seed_of(episode), self.plan.level_of(episode));
            starts.push(Start { index, seed, level });
        }
        self.plan.episodes.start += starts.len() as u64;
        Ok(pythonize::pythonize(py, &starts)?)
    }

    /// Records the episodes that a step has ended, and says whether any is still to finish.
    fn note_step(
        &mut self,
        actions: PyReadonlyArray1<i64>,
        terminated: PyReadonlyArray1<bool>,
        truncated: PyReadonlyArray1<bool>,
        info: &Bound<PyDict>,
    ) -> PyResult<bool> {
        let py = info.py();
        check_interrupts(py)?;
        let column = |column: InfoColumn| -> PyResult<PyReadonlyArray1<i64>> {
            info.as_any().get_item(&info_keys(py)[column as usize][0])?.extract()
        };
        let (level, time) = (column(InfoColumn::Level)?, column(InfoColumn::Time)?);
        let (length, ending) = (column(InfoColumn::Length)?, column(InfoColumn::Ending)?);
        let (level, time) = (level.as_slice()?, time.as_slice()?);
        let (length, ending) = (length.as_slice()?, ending.as_slice()?);
        let (terminated, truncated) = (terminated.as_slice()?, truncated.as_slice()?);
        if let Some(moves) = &mut self.moves {
            for (row, &action) in self.playing.iter().zip(actions.as_slice()?) {
                let Some((heading, log)) = row.map(|row| &mut moves[row]) else { continue };
                *heading = self.plan.config.actions.steer(*heading, action as u8);
                log.push(*heading);
            }
        }
        for (env, playing) in self.playing.iter_mut().enumerate() {
            if let Some(row) = playing.take_if(|_| terminated[env] | truncated[env]) {
                self.rows[row] = Record {
                    level: level[env] as u64,
                    steps: time[env] as u64,
                    apples: length[env] as u32 - 1,
                    ending: Ending::from_number(ending[env]).expect("it is from our own info"),
                };
            }
        }
        Ok(self.plan.count() > 0 || self.playing.iter().any(Option::is_some))
    }

    fn records(&mut self) -> Vec<u8> {
        let scripts = self.moves.iter_mut().flatten().map(|(_, log)| log.take());
        records::pack(&self.rows, &Vec::from_iter(scripts))
    }
}
