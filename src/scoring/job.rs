//! From the items of files to their outcomes: read on one thread at a time, and played on all.

use super::input::{Item, Origin, RowReader};
use super::{BATCH_WEIGHT, Entry, EntryError, Judge, Optima, Scored, Scorer};
use crate::env::Error;
use crate::parallel;

pub type Outcome<'a> = (Origin<'a>, Result<Scored, EntryError>);

pub struct Job<'a> {
    pub scorer: &'a Scorer,
    pub judge: &'a dyn Judge,
    /// Set if regret is wanted.
    pub optima: Option<Optima>,
    pub threads: usize,
}

impl Job<'_> {
    /// Gives `sink` what `digest` makes of each batch of outcomes, in order. `digest` runs on the
    /// scoring threads, and `sink` also gets `None` now and then while it waits.
    ///
    /// # Errors
    /// The first error of the judge or of `sink`. A bad item is an outcome, and no error.
    pub fn run<U: Send, E: From<Error>>(
        &self,
        batches: impl Iterator<Item = Vec<Item>> + Send,
        digest: impl Fn(Vec<Outcome>) -> U + Sync,
        mut sink: impl FnMut(Option<U>) -> Result<(), E>,
    ) -> Result<(), E> {
        let work = |mut batch: Vec<Item>| self.score(&mut batch).map(&digest);
        parallel::map_in_order(self.threads, batches, work, |done| sink(done.transpose()?))
    }

    fn score<'a>(&self, items: &'a mut [Item]) -> Result<Vec<Outcome<'a>>, Error> {
        let (mut origins, mut results) = (Vec::with_capacity(items.len()), Vec::new());
        let mut reader = RowReader::new(self.scorer);
        let entries = items.iter_mut().map(|item| {
            let (origin, entry) = item.read(&mut reader);
            origins.push(origin);
            Some(entry)
        });
        // A short text can stand for a long script, so the entries are weighed again.
        for entries in parallel::batches(entries, 2 * BATCH_WEIGHT, Entry::weight) {
            let scored = Scored::of(self.judge, self.scorer, self.optima.as_ref(), entries)?;
            results.extend(scored.into_iter().map(|(_, result)| result));
        }
        Ok(origins.into_iter().zip(results).collect())
    }
}
