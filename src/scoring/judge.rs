use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use super::{Entry, Scorer, Verdict};
use crate::agents::solver::{self, Solution};
use crate::env::Error;
use crate::game::Layout;
use crate::platform::priority::at_this_priority;

/// Who plays games and solves boards: this process, or a server.
pub trait Judge: Sync {
    /// As [`Scorer::score_batch`].
    ///
    /// # Errors
    /// If a server refuses the request, or stays lost or full for the recovery time.
    fn score(&self, scorer: &Scorer, entries: Vec<Entry>) -> Result<Vec<Verdict>, Error>;

    /// As [`solver::solve`] for each board, on all cores. [`solver::batches`] sizes the list.
    ///
    /// # Errors
    /// As [`Self::score`], and [`Error::Interrupted`].
    fn solve(&self, boards: &[Layout], time_limit: Duration) -> Result<Vec<Solution>, Error>;
}

pub struct LocalJudge<F> {
    /// How many boards are solved at once.
    pub threads: usize,
    /// Each of the threads that solve asks it now and then whether to give up.
    pub interrupted: F,
}

impl<F: Fn() -> bool + Sync> Judge for LocalJudge<F> {
    fn score(&self, scorer: &Scorer, entries: Vec<Entry>) -> Result<Vec<Verdict>, Error> {
        Ok(scorer.score_batch(entries))
    }

    fn solve(&self, boards: &[Layout], time_limit: Duration) -> Result<Vec<Solution>, Error> {
        let (next, solutions) = (AtomicUsize::new(0), vec![OnceLock::new(); boards.len()]);
        // One board can take a thousand times as long as the next, so no thread waits for another.
        let work = || loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(board) = boards.get(index).filter(|_| !(self.interrupted)()) else { return };
            let Ok(solution) = solver::solve(board, time_limit, &self.interrupted) else { return };
            solutions[index].get_or_init(|| solution);
        };
        thread::scope(|scope| {
            for _ in 1..self.threads.min(boards.len()) {
                scope.spawn(at_this_priority(work));
            }
            work();
        });
        solutions.into_iter().map(|solved| solved.into_inner().ok_or(Error::Interrupted)).collect()
    }
}
