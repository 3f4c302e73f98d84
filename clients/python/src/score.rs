use dummy_snake::scoring::{Entry, EntryError, Scorer, Verdict};
use dummy_snake::script;
use numpy::{PyArray2, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

use crate::convert::{argument, detached, matrix};
use crate::judge::Judging;
use crate::target::target_of;

#[derive(FromPyObject)]
pub enum Text {
    Typed(PyBackedStr),
    Saved(PyBackedBytes),
}

#[derive(FromPyObject)]
pub enum Scripts<'py> {
    Actions(PyReadonlyArray2<'py, u8>),
    Texts(Vec<Text>),
}

impl Text {
    fn entry(&self) -> Entry<'_> {
        match self {
            Self::Typed(text) => Entry::Text(text.as_bytes().into()),
            Self::Saved(saved) => match script::read_text(&saved[..]) {
                Ok(text) => Entry::Text(text.into()),
                Err(error) => Entry::Read(Err(error.into())),
            },
        }
    }
}

/// One row a game: its entry, seconds, ending, length, apples eaten, and time of clearing or 0.
/// A game with no score has its row's index and the reason in `errors`.
#[derive(Default)]
struct Table {
    rows: Vec<[i64; 6]>,
    errors: Vec<(usize, String)>,
}

impl Table {
    fn extend(&mut self, verdicts: Vec<Verdict>) {
        for (entry, verdict) in verdicts {
            let entry = entry as i64;
            let row = verdict.map(|score| {
                let cleared_at = score.cleared_at.unwrap_or(0) as i64;
                [
                    entry,
                    score.seconds as i64,
                    score.ending as i64,
                    score.length.into(),
                    score.apples_eaten.into(),
                    cleared_at,
                ]
            });
            let note = |error: EntryError| {
                self.errors.push((self.rows.len(), error.to_string()));
                [entry, 0, 0, 0, 0, 0]
            };
            let row = row.unwrap_or_else(note);
            self.rows.push(row);
        }
    }
}

type Scored<'py> = (Bound<'py, PyArray2<i64>>, Vec<(usize, String)>);

#[pyfunction]
pub fn score_many<'py>(
    py: Python<'py>,
    board: Option<&str>,
    scripts: Scripts<'py>,
    moves: &Bound<PyAny>,
    lines: &Bound<PyAny>,
    target: &Bound<PyAny>,
    threads: &Bound<PyAny>,
) -> PyResult<Scored<'py>> {
    let scorer = scorer(board, moves, lines)?;
    let (target, threads) = (target_of(target)?, argument("threads", threads)?);
    let entries: Box<dyn Iterator<Item = Entry> + Send> = match &scripts {
        Scripts::Texts(texts) => Box::new(texts.iter().map(Text::entry)),
        Scripts::Actions(actions) => {
            let (count, steps, all) = (actions.shape()[0], actions.shape()[1], actions.as_slice()?);
            Box::new((0..count).map(move |row| Entry::Actions(all[row * steps..][..steps].into())))
        }
    };
    let mut table = Table::default();
    detached(py, || {
        let judging = Judging::new(target, threads)?;
        let judge = |entries: Vec<Entry>| judging.judge.score(&scorer, entries);
        scorer.score_all(judging.threads, entries, judge, |verdicts| {
            table.extend(verdicts);
            judging.check_interrupt()
        })
    })?;
    Ok((matrix(py, table.rows)?, table.errors))
}

pub fn scorer(board: Option<&str>, moves: &Bound<PyAny>, lines: &Bound<PyAny>) -> PyResult<Scorer> {
    let board = board.map(|board| script::parse_board(board.as_bytes())).transpose();
    let board = board.map_err(|error| PyValueError::new_err(format!("board: {error}")))?;
    Ok(Scorer { board, notation: argument("moves", moves)?, lines: argument("lines", lines)? })
}

/// The text of a saved file.
#[pyfunction]
pub fn read_text(saved: &[u8]) -> PyResult<String> {
    let text =
        script::read_text(saved).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}
