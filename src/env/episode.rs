use super::{Actions, Config};
use crate::game::{Board, Ending, Outcome};

/// All that an agent may know of an env: everything but its random streams.
#[derive(Clone, Debug)]
pub struct Episode {
    pub board: Board,
    pub level: u64,
    pub ending: Ending,
    event: Event,
    /// Terminated and truncated.
    flags: [bool; 2],
}

/// The last thing that happened, as far as rewards go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Event {
    Started,
    Moved,
    Ate,
    Cleared,
    Crashed,
}

/// What goes with an observation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Info {
    pub time: i64,
    pub length: i64,
    pub level: i64,
    pub ending: i64,
    /// One entry an action; with relative actions the fourth means nothing.
    pub action_mask: [i8; 4],
}

impl Info {
    /// The times, lengths, levels and endings of many infos.
    pub fn columns(infos: &[Self]) -> [Vec<i64>; 4] {
        let fields: [fn(&Self) -> i64; 4] =
            [|info| info.time, |info| info.length, |info| info.level, |info| info.ending];
        fields.map(|field| infos.iter().map(field).collect())
    }

    /// The masks of many infos, with `choices` entries each.
    pub fn masks(infos: &[Self], choices: usize) -> Vec<i8> {
        infos.iter().flat_map(|info| &info.action_mask[..choices]).copied().collect()
    }
}

impl Episode {
    /// A placeholder until the first reset, with all the memory that episodes will need.
    pub fn new(config: &Config, margin: u16) -> Self {
        let mut board = Board::new(config.size, margin);
        board.reserve_apples(config.apples.count());
        Self { board, level: 0, ending: Ending::Running, event: Event::Started, flags: [false; 2] }
    }

    #[inline]
    pub fn terminated(&self) -> bool {
        self.flags[0]
    }

    #[inline]
    pub fn truncated(&self) -> bool {
        self.flags[1]
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.flags != [false; 2]
    }

    /// The reward of the last move, and whether the episode is terminated and truncated.
    #[inline(always)]
    pub fn result(&self, config: &Config) -> (f64, bool, bool) {
        (config.rewards.of(self.event), self.terminated(), self.truncated())
    }

    /// The time, length, level and ending.
    #[inline(always)]
    pub(super) fn numbers(&self) -> [i64; 4] {
        [
            self.board.time() as i64,
            self.board.length().into(),
            self.level as i64,
            self.ending as i64,
        ]
    }

    pub fn info(&self, actions: Actions) -> Info {
        let [time, length, level, ending] = self.numbers();
        Info { time, length, level, ending, action_mask: self.action_mask(actions) }
    }

    /// 1 for each action that does not crash. All ones if there is none or the episode has
    /// ended, since trainers fail on all zeros.
    #[inline(always)]
    pub(super) fn action_mask(&self, actions: Actions) -> [i8; 4] {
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

    /// Goes back to second 0 of a level, still without apples.
    #[inline(always)]
    pub(crate) fn restart(&mut self, level: u64) {
        (self.level, self.ending, self.event) = (level, Ending::Running, Event::Started);
        self.flags = [false; 2];
        self.board.restart();
    }

    /// Takes up a board that has been rebuilt.
    pub(super) fn resume(&mut self, config: &Config, level: u64, ending: Ending) {
        self.level = level;
        self.conclude(config, Outcome::Moved, ending);
    }

    /// Takes note of how a move turned out.
    #[inline(always)]
    pub(crate) fn conclude(&mut self, config: &Config, outcome: Outcome, ending: Ending) {
        let out_of_steps = self.board.time() >= config.max_episode_steps;
        self.flags = [ending.terminates(), (ending == Ending::Timeout) | out_of_steps];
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
