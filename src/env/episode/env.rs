use rand_xoshiro::Xoroshiro128PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::apples::AppleSpawner;
use crate::env::snapshot::SavedEnv;
use crate::env::{Apples, Config, Curriculum, Episode, Levels, below};
use crate::game::{Board, Ending, Grid, Heading, Layout, Outcome, Spot};

/// One environment: an episode, and the random streams behind it and the episodes to come.
#[derive(Clone, Debug)]
pub struct Env {
    episode: Episode,
    idle_steps: u64,
    spawner: AppleSpawner,
    level_rng: Xoroshiro128PlusPlus,
}

/// What a step did, beyond what its episode shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub outcome: Outcome,
    pub respawned: Option<Spot>,
}

impl Env {
    /// An env that waits for [`Self::start`]. `margin` is what its observation needs.
    pub fn new(config: &Config, margin: u16, seed: u64) -> Self {
        let respawn_spots =
            if config.respawn { Grid::memory_bytes(config.size, margin) } else { 0 };
        Self {
            episode: Episode::new(config, margin),
            idle_steps: 0,
            spawner: AppleSpawner::new(respawn_spots),
            level_rng: Xoroshiro128PlusPlus::seed_from_u64(seed),
        }
    }

    /// An env at the start of a level. Without one, the level is that of seed 0.
    pub fn at_level(config: &Config, level: Option<u64>) -> Self {
        let mut env = Self::new(config, 1, 0);
        env.start_with(config, level, None);
        env
    }

    /// The board on which a level starts, with its apples in reading order.
    #[expect(clippy::missing_panics_doc, reason = "an env's apples are always a valid layout")]
    pub fn layout_at(config: &Config, level: u64) -> Layout {
        let mut apples = Self::at_level(config, Some(level)).episode.board.state().apples;
        apples.sort_unstable();
        Layout::from_cells(config.size, apples).expect("the apples are on distinct cells")
    }

    pub fn memory_bytes(config: &Config, margin: u16) -> usize {
        size_of::<Self>()
            + Curriculum::BYTES
            + Board::memory_bytes(config.size, margin, config.apples.count())
            + AppleSpawner::memory_bytes(Grid::memory_bytes(config.size, margin))
    }

    #[inline]
    pub fn episode(&self) -> &Episode {
        &self.episode
    }

    /// Restarts the stream that later episodes draw their levels from.
    #[inline]
    pub fn seed(&mut self, seed: u64) {
        self.level_rng = Xoroshiro128PlusPlus::seed_from_u64(seed);
    }

    /// Draws the later apples of this episode, and all later episodes, from a new seed.
    pub fn redraw(&mut self, seed: u64) {
        self.seed(seed);
        self.spawner.load(self.level_rng.next_u64().to_le_bytes());
    }

    /// The state, given the two lists that need storage.
    pub(crate) fn save<'a>(&'a self, body: &'a [u8], apples: &'a [u8]) -> SavedEnv<'a> {
        let board = &self.episode.board;
        SavedEnv {
            level: self.episode.level,
            time: board.time(),
            idle_steps: self.idle_steps,
            ending: self.episode.ending,
            heading: board.heading(),
            tail: board.grid().rank(board.tail()),
            body,
            apples,
            apple_rng: self.spawner.save(),
            level_rng: self.level_rng.state(),
            curriculum: self.episode.curriculum.as_deref().map(Curriculum::save),
        }
    }

    /// Takes on a saved state. `None` if it describes no episode, and this env is then of no use.
    #[inline]
    pub(crate) fn load(&mut self, config: &Config, saved: &SavedEnv) -> Option<()> {
        saved.load_episode(config, &mut self.episode)?;
        self.idle_steps = saved.idle_steps;
        self.spawner.load(saved.apple_rng);
        self.level_rng = Xoroshiro128PlusPlus::from_seed(saved.level_rng);
        Some(())
    }

    /// Starts the next episode of this env's stream.
    #[inline(always)]
    pub fn start(&mut self, config: &Config) {
        self.start_with(config, None, None);
    }

    /// Starts an episode on a chosen level or apples. A level is drawn in any case, so that the
    /// choice affects this episode only.
    #[inline(always)]
    pub fn start_with(&mut self, config: &Config, level: Option<u64>, apples: Option<&Apples>) {
        let Episode { board, curriculum, .. } = &mut self.episode;
        let curriculum = curriculum.as_deref();
        let levels =
            curriculum.and_then(|later| later.levels).or(config.levels).unwrap_or(Levels::DEFAULT);
        let apples = apples.or(curriculum.and_then(|later| later.apples.as_ref()));
        let drawn = levels.start + below(&mut self.level_rng, levels.count);
        let level = level.unwrap_or(drawn);
        board.restart();
        self.spawner.plant(board, apples.unwrap_or(&config.apples), level);
        self.episode.begin(level);
        self.idle_steps = 0;
    }

    /// Moves the snake of an episode that has not ended.
    #[inline(always)]
    pub fn step(&mut self, config: &Config, heading: Heading) -> Step {
        let board = &mut self.episode.board;
        let tail = board.tail();
        let outcome = board.advance(heading);
        let mut respawned = None;
        // Each branch concludes for itself, so that the usual ones write constants.
        if outcome == Outcome::Moved {
            self.spawner.note_slide(board.head(), tail);
            self.idle_steps += 1;
            if self.idle_steps < config.max_idle_steps {
                self.episode.conclude(config, Outcome::Moved, Ending::Running);
            } else {
                self.time_out(config);
            }
        } else if outcome == Outcome::Ate {
            self.idle_steps = 0;
            if config.respawn {
                respawned = self.spawner.respawn(board);
            }
            let ending = if board.apple_count() == 0 { Ending::Cleared } else { Ending::Running };
            self.episode.conclude(config, Outcome::Ate, ending);
        } else {
            self.episode.conclude(config, outcome, outcome.ending());
        }
        Step { outcome, respawned }
    }

    #[cold]
    #[inline(never)]
    fn time_out(&mut self, config: &Config) {
        self.episode.conclude(config, Outcome::Moved, Ending::Timeout);
    }
}

impl AsRef<Episode> for Env {
    fn as_ref(&self) -> &Episode {
        &self.episode
    }
}

impl AsMut<Episode> for Env {
    fn as_mut(&mut self) -> &mut Episode {
        &mut self.episode
    }
}
