//! One env: its episode, what it reports, and the random streams behind it.

mod apples;
mod env;
mod info;
mod transcript;

use std::sync::Arc;

use super::{Actions, Config, Curriculum};
use crate::game::{Board, Ending, Outcome};
pub use env::{Env, Step};
pub use info::{Info, InfoColumn, InfoColumns};
pub use transcript::Transcript;

/// All that an agent may know of an env: everything but its random streams.
#[derive(Clone, Debug)]
pub struct Episode {
    pub board: Board,
    pub level: u64,
    pub ending: Ending,
    /// For the episodes that follow in this env.
    pub curriculum: Option<Arc<Curriculum>>,
    event: Event,
    /// One byte, since reading two at once just after writing them stalls the processor.
    flags: u8,
}

const TERMINATED: u8 = 1;
const TRUNCATED: u8 = 2;

/// The last thing that happened, as far as rewards go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Started,
    Moved,
    Ate,
    Cleared,
    Crashed,
}

impl Episode {
    /// A placeholder until the first reset, with all the memory that episodes will need.
    pub fn new(config: &Config, margin: u16) -> Self {
        let mut board = Board::new(config.size, margin);
        board.reserve_apples(config.apples.count());
        Self {
            board,
            level: 0,
            ending: Ending::Running,
            curriculum: None,
            event: Event::Started,
            flags: 0,
        }
    }

    #[inline]
    pub fn terminated(&self) -> bool {
        self.flags & TERMINATED != 0
    }

    #[inline]
    pub fn truncated(&self) -> bool {
        self.flags & TRUNCATED != 0
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.flags != 0
    }

    /// The reward of the last move, and whether the episode is terminated and truncated.
    #[inline(always)]
    pub fn result(&self, config: &Config) -> (f64, bool, bool) {
        (config.rewards.of(self.event), self.terminated(), self.truncated())
    }

    pub fn info(&self, actions: Actions) -> Info {
        let numbers = InfoColumn::ALL.map(|column| column.of(self));
        Info { numbers, action_mask: self.action_mask(actions) }
    }

    /// 1 for each action that does not crash. All ones if there is none or the episode has
    /// ended, since trainers fail on all zeros.
    #[inline(always)]
    pub(crate) fn action_mask(&self, actions: Actions) -> [i8; 4] {
        let (open, heading) = (self.board.open_headings(), self.board.heading() as u32);
        let open = match actions {
            Actions::Relative => {
                let [straight, right, _back, left] = open.rotate_right(8 * heading).to_le_bytes();
                u32::from_le_bytes([straight, left, right, 0])
            }
            Actions::Absolute => open & u32::from_le_bytes([1, 1, 0, 1]).rotate_left(8 * heading),
        };
        let useless = (open == 0) | (self.ending != Ending::Running);
        let mask = std::hint::select_unpredictable(useless, u32::from_le_bytes([1; 4]), open);
        bytemuck::cast(mask.to_le_bytes())
    }

    /// Takes up a board that has gone back to second 0.
    #[inline(always)]
    pub(crate) fn begin(&mut self, level: u64) {
        (self.level, self.ending, self.event) = (level, Ending::Running, Event::Started);
        self.flags = 0;
    }

    /// Takes up a board that has been rebuilt.
    pub(crate) fn resume(&mut self, config: &Config, level: u64, ending: Ending) {
        self.level = level;
        self.conclude(config, Outcome::Moved, ending);
    }

    /// Takes note of how a move turned out.
    #[inline(always)]
    pub(crate) fn conclude(&mut self, config: &Config, outcome: Outcome, ending: Ending) {
        let out_of_steps = self.board.time() >= config.max_episode_steps;
        let is_truncated = (ending == Ending::Timeout) | out_of_steps;
        self.flags =
            TERMINATED * u8::from(ending.terminates()) + TRUNCATED * u8::from(is_truncated);
        self.ending = ending;
        const EVENTS: &[Event; 4] = &[Event::Moved, Event::Ate, Event::Crashed, Event::Crashed];
        self.event =
            if ending == Ending::Cleared { Event::Cleared } else { EVENTS[outcome as usize] };
    }
}

impl AsRef<Episode> for Episode {
    fn as_ref(&self) -> &Episode {
        self
    }
}

impl AsMut<Episode> for Episode {
    fn as_mut(&mut self) -> &mut Episode {
        self
    }
}
