use serde::{Deserialize, Serialize};

use super::AgentKind;
use super::advisor::Advisor;
use crate::env::{
    CurriculumChange, Episode, Error, Finals, Pool, PoolSpec, Reset, Restore, Rows, Transcript,
    Workers,
};
use crate::script::Game;

/// The first byte of a saved history. Pickled envs hold one, so every release must read it.
const HISTORY_VERSION: u8 = 1;

/// A pool that also keeps what a snapshot does not: its agents' plans and, for one env, its moves.
pub struct TrackedPool {
    pool: Box<dyn Pool>,
    workers: Workers,
    history: History,
}

#[derive(Serialize, Deserialize)]
struct History {
    advisor: Advisor,
    /// `None` if the episode cannot be exported.
    transcript: Option<Transcript>,
}

impl TrackedPool {
    /// The agents use up to `workers` threads.
    pub fn new(pool: Box<dyn Pool>, workers: Workers) -> Self {
        let history = History { advisor: Advisor::new(pool.spec().num_envs), transcript: None };
        Self { pool, workers, history }
    }

    /// What a built-in agent would do in each of these envs. After an ending, that is straight on.
    ///
    /// Following it from a seeded reset plays the episode that a run plays for that seed.
    ///
    /// # Errors
    /// As [`Pool::episode`], and [`Error::Interrupted`] soon after `interrupted` turns true.
    pub fn agent_actions(
        &mut self,
        kind: AgentKind,
        indices: &[usize],
        interrupted: impl Fn() -> bool + Sync,
    ) -> Result<Vec<u8>, Error> {
        self.history.advisor.actions(kind, &*self.pool, indices, self.workers, interrupted)
    }

    /// The episode so far of a pool of one env, as a judge's game.
    ///
    /// # Errors
    /// [`Error::Invalid`] if its apples respawn, or if its earlier moves are not known.
    pub fn export(&self) -> Result<Game, Error> {
        if self.spec().config.respawn {
            return Err(Error::Invalid(
                "an episode with respawn cannot be exported: a judge's file has no later apples; \
                 use row()"
                    .into(),
            ));
        }
        let board = &self.pool.episode(0)?.board;
        self.transcript()?.game(board)
    }

    /// The moves so far of a pool of one env.
    ///
    /// # Errors
    /// [`Error::Invalid`] if its earlier moves are not known.
    pub fn transcript(&self) -> Result<&Transcript, Error> {
        let unknown = "a restored episode cannot be exported: a snapshot has no earlier moves";
        self.history.transcript.as_ref().ok_or_else(|| Error::Invalid(unknown.into()))
    }

    /// All that a copy needs beside a snapshot, for [`Self::load_history`].
    #[expect(clippy::missing_panics_doc, reason = "writing to memory cannot fail")]
    pub fn save_history(&self) -> Vec<u8> {
        postcard::to_stdvec(&(HISTORY_VERSION, &self.history)).expect("it is plain data")
    }

    /// Takes on the history of the pool whose snapshot this one has restored.
    ///
    /// # Errors
    /// [`Error::Invalid`] if the bytes are not from [`Self::save_history`] of such a pool.
    pub fn load_history(&mut self, bytes: &[u8]) -> Result<(), Error> {
        match postcard::from_bytes::<(u8, History)>(bytes) {
            Ok((HISTORY_VERSION, history)) if history.advisor.fits(self.spec().num_envs) => {
                self.history = history;
                Ok(())
            }
            _ => Err(Error::Invalid("the copy is damaged, or is from a later release".into())),
        }
    }

    fn note_step(&mut self) -> Result<(), Error> {
        if let Some(transcript) = &mut self.history.transcript {
            match &self.pool.episode(0)?.board {
                restarted if restarted.time() == 0 => *transcript = Transcript::default(),
                board => transcript.note_move(board),
            }
        }
        Ok(())
    }
}

impl Pool for TrackedPool {
    fn spec(&self) -> &PoolSpec {
        self.pool.spec()
    }

    fn reset(&mut self, reset: &Reset, rows: Rows) -> Result<(), Error> {
        self.pool.reset(reset, rows)?;
        self.history.transcript = (self.spec().num_envs == 1).then(Transcript::default);
        self.history.advisor.note_reset(reset);
        Ok(())
    }

    fn send(&mut self, actions: &[u8]) -> Result<(), Error> {
        self.pool.send(actions)
    }

    fn recv(&mut self, rows: Rows) -> Result<Finals, Error> {
        let finals = self.pool.recv(rows)?;
        self.note_step().map(|()| finals)
    }

    fn step(&mut self, actions: &[u8], rows: Rows) -> Result<Finals, Error> {
        let finals = self.pool.step(actions, rows)?;
        self.note_step().map(|()| finals)
    }

    fn observe(&mut self, rows: Rows) -> Result<(), Error> {
        self.pool.observe(rows)
    }

    fn snapshot(&mut self, indices: Option<&[i64]>) -> Result<Vec<u8>, Error> {
        self.pool.snapshot(indices)
    }

    fn restore(&mut self, restore: Restore) -> Result<(), Error> {
        self.pool.restore(restore)?;
        let indices = self.spec().check_indices(restore.indices)?;
        self.history.advisor.note_restore(&indices);
        self.history.transcript = None;
        Ok(())
    }

    fn set_curriculum(&mut self, change: &CurriculumChange) -> Result<(), Error> {
        self.pool.set_curriculum(change)
    }

    fn episode(&self, index: usize) -> Result<&Episode, Error> {
        self.pool.episode(index)
    }
}
