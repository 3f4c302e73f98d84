//! How many steps a script wastes, against the solver's.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;

use super::{Entry, Judge, Playable, Scorer, Start, Verdict};
use crate::agents::solver;
use crate::env::Error;
use crate::game::Layout;
use crate::run::{Fingerprint, fingerprint};
use crate::script::Score;

/// All of it is `None` where apples respawn, which the solver does not cover.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Regret {
    /// The steps of the solver's script.
    pub shortest: Option<u32>,
    /// Whether no script is shorter than that.
    pub proved: Option<bool>,
    /// `cleared_at` minus `shortest`, if the written moves cleared the board.
    pub regret: Option<i64>,
    #[serde(skip)]
    pub(super) board: Fingerprint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Scored {
    #[serde(flatten)]
    pub score: Score,
    /// If it was asked for.
    #[serde(flatten)]
    pub regret: Option<Regret>,
}

impl Scored {
    /// [`Judge::score`], with each game's regret if there are `optima` to fill.
    ///
    /// # Errors
    /// As the judge's.
    pub fn of(
        judge: &dyn Judge,
        scorer: &Scorer,
        optima: Option<&Optima>,
        entries: Vec<Entry>,
    ) -> Result<Vec<Verdict<Self>>, Error> {
        let Some(optima) = optima else {
            let alone = |(index, verdict): Verdict| {
                (index, verdict.map(|score| Self { score, regret: None }))
            };
            return Ok(judge.score(scorer, entries)?.into_iter().map(alone).collect());
        };
        optima.score(judge, scorer, entries)
    }
}

/// The solver's results for the boards of one job. Each distinct board is solved once.
pub struct Optima {
    time_limit: Duration,
    known: Mutex<HashMap<Fingerprint, (u32, bool)>>,
}

impl Optima {
    /// The time limit is for each board.
    pub fn new(time_limit: Duration) -> Self {
        Self { time_limit, known: Mutex::default() }
    }

    fn score(
        &self,
        judge: &dyn Judge,
        scorer: &Scorer,
        entries: Vec<Entry>,
    ) -> Result<Vec<Verdict<Scored>>, Error> {
        let (mut starts, mut written_moves) = (Vec::new(), Vec::new());
        for entry in entries.iter().cloned() {
            scorer.read(entry, |read| {
                let read =
                    read.ok().map(|Playable { start, script }| (start, script.written_moves()));
                written_moves.push(read.as_ref().and_then(|&(_, moves)| moves));
                starts.push(read.map(|(start, _)| start));
            });
        }
        let optima = self.of(judge, scorer.board.as_ref(), starts)?;
        let verdicts = judge.score(scorer, entries)?.into_iter().zip(optima).zip(written_moves);
        let with_regret =
            verdicts.map(|(((index, verdict), optimum), written): ((_, Regret), _)| {
                let scored = verdict.map(|score: Score| {
                    let is_written = |&time: &u64| written.is_none_or(|moves| time <= moves.into());
                    let times = score.cleared_at.filter(is_written).zip(optimum.shortest);
                    let regret = times.map(|(taken, shortest)| taken as i64 - i64::from(shortest));
                    Scored { score, regret: Some(Regret { regret, ..optimum }) }
                });
                (index, scored)
            });
        Ok(with_regret.collect())
    }

    /// The optimum of each start. Other callers wait meanwhile, since solving takes every core.
    fn of(
        &self,
        judge: &dyn Judge,
        shared: Option<&Layout>,
        starts: Vec<Option<Start>>,
    ) -> Result<Vec<Regret>, Error> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = shared.map(|layout| (key(layout), Cow::Borrowed(layout)));
        let keyed = |start| match start? {
            Start::Shared => shared.clone(),
            Start::Board(layout) => Some((key(&layout), Cow::Owned(layout))),
            Start::Level(level) => level.fixed_layout().map(|own| (key(&own), Cow::Owned(own))),
        };
        let (mut keys, mut asked, mut solved) = (Vec::new(), HashSet::new(), Vec::new());
        let boards = starts.into_iter().map(keyed);
        let boards = boards.inspect(|board| keys.push(board.as_ref().map(|&(key, _)| key)));
        let new =
            boards.flatten().filter(|(key, _)| !known.contains_key(key) && asked.insert(*key));
        for batch in solver::batches(new, |(_, layout)| layout) {
            let (keys, boards): (Vec<_>, Vec<_>) =
                batch.into_iter().map(|(key, layout)| (key, layout.into_owned())).unzip();
            let solutions = judge.solve(&boards, self.time_limit)?.into_iter();
            solved.extend(
                keys.into_iter().zip(solutions.map(|best| (best.steps(), best.is_shortest()))),
            );
        }
        known.extend(solved);
        let optimum = |board: Fingerprint| {
            let (shortest, proved) = known.get(&board).copied().unzip();
            Regret { shortest, proved, regret: None, board }
        };
        Ok(keys.into_iter().map(|key| key.map(optimum).unwrap_or_default()).collect())
    }
}

/// The same whatever the order of the apples.
fn key(layout: &Layout) -> Fingerprint {
    let mut apples = layout.apples().to_vec();
    apples.sort_unstable();
    fingerprint((layout.size(), apples))
}
