use super::{Actions, Config};
use crate::game::{Board, Ending, Heading, Turn};

/// All that an agent may know of an env: everything but its random streams.
#[derive(Clone, Debug)]
pub struct Episode {
    pub board: Board,
    pub level: u64,
    pub ending: Ending,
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
        Self { board, level: 0, ending: Ending::Running }
    }

    #[inline]
    pub fn terminated(&self) -> bool {
        self.ending.terminates()
    }

    #[inline]
    pub fn truncated(&self, config: &Config) -> bool {
        (self.ending == Ending::Timeout) | self.out_of_steps(config)
    }

    #[inline]
    pub fn has_ended(&self, config: &Config) -> bool {
        (self.ending != Ending::Running) | self.out_of_steps(config)
    }

    #[inline]
    fn out_of_steps(&self, config: &Config) -> bool {
        config.max_episode_steps.is_some_and(|steps| self.board.time() >= steps)
    }

    #[inline(always)]
    pub fn info(&self, actions: Actions) -> Info {
        Info {
            time: self.board.time() as i64,
            length: self.board.length().into(),
            level: self.level as i64,
            ending: self.ending as i64,
            action_mask: self.action_mask(actions),
        }
    }

    /// 1 for each action that does not crash. All ones if there is none or the episode has
    /// ended, since trainers fail on all zeros.
    #[inline(always)]
    fn action_mask(&self, actions: Actions) -> [i8; 4] {
        let heading = self.board.heading();
        let bit = |towards| u32::from(self.board.ahead(towards).is_open());
        let open = match actions {
            Actions::Relative => {
                let [straight, left, right] = Turn::ALL.map(|turn| bit(heading.turned(turn)));
                straight | left << 8 | right << 16
            }
            Actions::Absolute => {
                let [up, right, down, left] = Heading::ALL.map(bit);
                (up | right << 8 | down << 16 | left << 24)
                    & !(1 << (8 * heading.reversed() as u32))
            }
        };
        let useless = (open == 0) | (self.ending != Ending::Running);
        let mask = std::hint::select_unpredictable(useless, u32::from_le_bytes([1; 4]), open);
        mask.to_le_bytes().map(|byte| byte as i8)
    }
}
