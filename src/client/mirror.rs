//! The client's copy of a pool's boards, from which it draws the observations itself.
//!
//! While a step is with the server, the copy makes the moves that it expects and draws them. The
//! server's changes then confirm each move and supply all else: endings, apples and new episodes.

use crate::env::changes::{ChangeReader, move_byte};
use crate::env::recorder::{FinalsRecorder, Recorder};
use crate::env::snapshot::SavedEnv;
use crate::env::stepping::{Driver, WINDOW_LINES, prefetch, step_envs};
use crate::env::{Autoreset, Changes, Episode, Finals, PoolSpec, Reset, Rows, Step, Workers};
use crate::game::Outcome;

/// How far ahead of the env that starts an episode the tiles of the next ones are loaded.
const PREFETCH_ENVS: usize = 8;

pub struct Mirror {
    pub spec: PoolSpec,
    pub episodes: Vec<Episode>,
    guesses: Vec<Guess>,
    workers: Workers,
}

/// What the copy expects of one env's step. The default is for an env that starts an episode.
#[derive(Clone, Copy, Default)]
struct Guess {
    outcome: Option<Outcome>,
    /// If the server sends this record of the move, the env and its row are right as they stand.
    record: Option<u8>,
}

impl Mirror {
    pub fn new(spec: PoolSpec, workers: Workers) -> Self {
        let episode = |_| Episode::new(&spec.config, spec.margin(true));
        let episodes = (0..spec.num_envs).map(episode).collect();
        Self { guesses: vec![Guess::default(); spec.num_envs], spec, episodes, workers }
    }

    /// `None` if the changes do not fit.
    pub fn apply_reset(&mut self, reset: &Reset, changes: &Changes) -> Option<()> {
        let mut reader = ChangeReader::new(changes);
        for (index, _) in reset.seeds(self.spec.num_envs) {
            reader.start(self.episodes.get_mut(index)?)?;
        }
        reader.is_finished().then_some(())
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
            .zip(actions.chunks(count).zip(self.guesses.chunks_mut(count)))
            .map(|(episodes, moves)| (rows.take(spec, episodes.len()), episodes, moves))
            .collect();
        Workers::run(&mut shards, |(rows, episodes, (actions, guesses))| {
            guesses.fill(Guess::default());
            let mut drawer = Drawer { spec, rows: rows.reborrow() };
            step_envs(spec, episodes, &mut Guesser { spec, actions, guesses }, &mut drawer);
        });
    }

    /// Corrects the envs of which the server has news, which are few. `None` if that does not fit.
    pub fn confirm_step(&mut self, changes: &Changes, mut rows: Rows) -> Option<Finals> {
        let (spec, mut reader) = (&self.spec, ChangeReader::new(changes));
        let mut ends = FinalsRecorder::new(spec, 0);
        let (mut moved, mut started) = (Vec::new(), Vec::with_capacity(self.guesses.len() / 4));
        for (row, guess) in self.guesses.iter().enumerate() {
            if guess.record.is_some_and(|record| reader.skip_move(record)) {
                continue;
            }
            if let Some(outcome) = guess.outcome {
                let episode = &mut self.episodes[row];
                reader.complete_move(&spec.config, episode, outcome)?;
                if !is_replaced(spec, episode) {
                    moved.push(row);
                    continue;
                }
                ends.replacing(row, episode);
            }
            started.push(row);
        }
        for (place, &row) in started.iter().enumerate() {
            if let Some(&later) = started.get(place + PREFETCH_ENVS) {
                prefetch(&self.episodes[later].board, WINDOW_LINES);
            }
            reader.start(&mut self.episodes[row])?;
        }
        started.extend(moved);
        rows.write_chosen(spec, &started, &self.episodes);
        rows.write_ends(&ends.finals);
        reader.is_finished().then_some(ends.finals)
    }

    pub fn observe(&self, rows: Rows) {
        self.workers.observe(&self.spec, &self.episodes, rows);
    }
}

/// Whether an episode that has just moved gives way to the next in the same step.
#[inline(always)]
fn is_replaced(spec: &PoolSpec, episode: &Episode) -> bool {
    (spec.autoreset == Autoreset::SameStep) & episode.has_ended()
}

/// Makes each move as if it brought no apple, and no ending but a crash. It starts no episode.
struct Guesser<'a> {
    spec: &'a PoolSpec,
    actions: &'a [u8],
    guesses: &'a mut [Guess],
}

impl Driver<Episode> for Guesser<'_> {
    #[inline(always)]
    fn step(&mut self, row: usize, episode: &mut Episode) -> Step {
        let (config, board) = (&self.spec.config, &mut episode.board);
        let outcome = board.advance(config.actions.steer(board.heading(), self.actions[row]));
        episode.conclude(config, outcome, outcome.ending());
        let record = (!is_replaced(self.spec, episode)).then_some(move_byte(episode, outcome));
        self.guesses[row] = Guess { outcome: Some(outcome), record };
        Step { outcome, respawned: None }
    }

    fn start(&mut self, _: &mut Episode) {}
}

/// Fills the rows, but for the observations of the episodes that the server has yet to start.
struct Drawer<'a> {
    spec: &'a PoolSpec,
    rows: Rows<'a>,
}

impl Recorder for Drawer<'_> {
    const OBSERVES: bool = true;

    fn settled(
        &mut self,
        first_row: usize,
        envs: &[impl AsRef<Episode>],
        continuing: impl Iterator<Item = usize>,
    ) {
        self.rows.write_columns(self.spec, first_row, envs);
        let boards = continuing.map(|place| (first_row + place, &envs[place].as_ref().board));
        self.rows.write_observations(self.spec, boards);
    }
}
