//! The client's copy of a pool's boards, from which it draws the observations itself.
//!
//! While a step is with the server, the copy makes the moves that it expects and draws them. The
//! server's changes then confirm each move and supply all else: endings, apples and new episodes.

use crate::env::changes::ChangeReader;
use crate::env::recorder::{FinalsRecorder, Recorder};
use crate::env::snapshot::SavedEnv;
use crate::env::stepping::{Driver, advance_envs, step_envs};
use crate::env::{Changes, Episode, Finals, PoolSpec, Reset, Rows, Step, Workers};
use crate::game::Outcome;

pub struct Mirror {
    pub spec: PoolSpec,
    pub episodes: Vec<Episode>,
    expected: Vec<Outcome>,
    workers: Workers,
}

impl Mirror {
    pub fn new(spec: PoolSpec, workers: Workers) -> Self {
        let episode = |_| Episode::new(&spec.config, spec.margin(true));
        let episodes = (0..spec.num_envs).map(episode).collect();
        Self { expected: vec![Outcome::Moved; spec.num_envs], spec, episodes, workers }
    }

    /// `None` if the changes do not fit.
    pub fn apply_reset(&mut self, reset: &Reset, changes: &Changes) -> Option<()> {
        let mut reader = ChangeReader::new(&self.spec.config, changes, &[]);
        for (index, _) in reset.seeds(self.spec.num_envs) {
            reader.start(self.episodes.get_mut(index)?);
        }
        reader.succeeded().then_some(())
    }

    /// `None` if a state does not fit.
    pub fn apply_restore(&mut self, targets: &[(usize, SavedEnv)]) -> Option<()> {
        targets.iter().try_for_each(|(index, saved)| {
            saved.load_episode(&self.spec.config, &mut self.episodes[*index])
        })
    }

    /// Moves and draws every running episode. [`Self::confirm_step`] or a full reset must follow.
    pub fn anticipate_step(&mut self, actions: &[u8], mut rows: Rows) {
        let spec = &self.spec;
        let count = self.workers.shard_envs(spec.num_envs, spec.step_nanos(true));
        let mut shards: Vec<_> = (self.episodes.chunks_mut(count))
            .zip(actions.chunks(count).zip(self.expected.chunks_mut(count)))
            .map(|(episodes, moves)| (rows.take(spec, episodes.len()), episodes, moves))
            .collect();
        Workers::run(&mut shards, |(rows, episodes, (actions, expected))| {
            advance_envs(spec, episodes, actions, expected, rows);
        });
    }

    /// `None` if the changes do not fit.
    pub fn confirm_step(&mut self, changes: &Changes, rows: Rows) -> Option<Finals> {
        let spec = &self.spec;
        let mut reader = ChangeReader::new(&spec.config, changes, &self.expected);
        let ends = FinalsRecorder::new(spec, 0);
        let mut patcher = Patcher { spec, ends, rows, stale_rows: Vec::new() };
        step_envs(spec, &mut self.episodes, &mut reader, &mut patcher);
        patcher.rows.write_ends(&patcher.ends.finals);
        reader.succeeded().then_some(patcher.ends.finals)
    }

    pub fn observe(&self, rows: Rows) {
        self.workers.observe(&self.spec, &self.episodes, rows);
    }
}

/// Completes rows whose observations were drawn ahead.
struct Patcher<'a> {
    spec: &'a PoolSpec,
    ends: FinalsRecorder<'a>,
    rows: Rows<'a>,
    stale_rows: Vec<usize>,
}

impl Recorder for Patcher<'_> {
    #[inline(always)]
    fn stepped(&mut self, row: usize, _: &Episode, step: Step) {
        if step.respawned.is_some() {
            self.stale_rows.push(row);
        }
    }

    fn replacing(&mut self, row: usize, episode: &Episode) {
        self.ends.replacing(row, episode);
    }

    #[inline(always)]
    fn started(&mut self, row: usize, _: &Episode) {
        self.stale_rows.push(row);
    }

    fn settled(&mut self, first_row: usize, envs: &[impl AsRef<Episode>]) {
        self.rows.write_columns(self.spec, first_row, envs);
        let stale =
            self.stale_rows.drain(..).map(|row| (row, &envs[row - first_row].as_ref().board));
        self.rows.write_observations(self.spec, stale);
    }
}
