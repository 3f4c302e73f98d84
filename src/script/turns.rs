use std::fmt;

use serde::{Deserialize, Serialize};

use super::moves::MoveList;
use super::{Notation, Score, score};
use crate::game::{Heading, Layout, Turn};

/// The most turns, or one-letter moves, in a script.
pub const TURNS_MAX: usize = 10_000_000;
/// The memory of a turn while its script is read, in a list that grows.
pub const TURN_BYTES: u64 = 2 * size_of::<TimedTurn>() as u64;

/// The judge's `X C`: a turn made after move `after`, where 0 is before the first move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimedTurn {
    pub after: u32,
    pub turn: Turn,
}

impl TimedTurn {
    /// The judge's letter for this turn.
    pub fn letter(self) -> char {
        if self.turn == Turn::Left { 'L' } else { 'D' }
    }
}

/// The turn that the judge's L or D stands for. R is a right turn too, and case does not matter.
#[inline(always)]
pub fn turn_of_letter(letter: u8) -> Option<Turn> {
    // A table, because a branch on left or right cannot be predicted.
    static TURNS: [Option<Turn>; 256] = {
        let mut turns = [None; 256];
        turns[b'l' as usize] = Some(Turn::Left);
        turns[b'd' as usize] = Some(Turn::Right);
        turns[b'r' as usize] = Some(Turn::Right);
        turns
    };
    TURNS[usize::from(letter | 0x20)]
}

/// The same for a letter, or for the word left or right.
pub fn turn_of_word(word: &[u8]) -> Option<Turn> {
    match word {
        [letter] => turn_of_letter(*letter),
        _ if word.eq_ignore_ascii_case(b"left") => Some(Turn::Left),
        _ => word.eq_ignore_ascii_case(b"right").then_some(Turn::Right),
    }
}

/// Why a list of turns is no script. `index` is the turn's place in the list.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScriptError {
    #[error("a script has at most {TURNS_MAX} turns or moves")]
    TooLong,
    #[error("actions need moves to be relative or absolute")]
    Notation,
    #[error("actions[{index}] must be from 0 to {}, not {action}", count - 1)]
    Action { index: usize, action: u8, count: usize },
    #[error(
        "turns[{index}] is after move {after}; it must be from {earliest} to {}, since X rises",
        u32::MAX
    )]
    Time { index: usize, after: i64, earliest: i64 },
}

/// Left and right turns at rising times. Two scripts are equal if they play alike.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
pub struct Script {
    pub(super) turns: Vec<TimedTurn>,
    #[serde(skip)]
    pub(super) moves: Option<u32>,
}

impl PartialEq for Script {
    fn eq(&self, other: &Self) -> bool {
        self.turns == other.turns
    }
}

impl Script {
    /// # Errors
    /// As [`Self::push`].
    pub fn new(turns: impl IntoIterator<Item = (i64, Turn)>) -> Result<Self, ScriptError> {
        let mut script = Self::default();
        turns.into_iter().try_for_each(|(after, turn)| script.push(after, turn))?;
        Ok(script)
    }

    /// The script of one action a step, in the relative or the absolute notation.
    ///
    /// # Errors
    /// If an action is out of range, there are too many, or the notation is that of turns.
    pub fn from_actions(actions: &[u8], notation: Notation) -> Result<Self, ScriptError> {
        let count = match notation {
            Notation::Turns => return Err(ScriptError::Notation),
            Notation::Relative => Turn::ALL.len(),
            Notation::Absolute => Heading::ALL.len(),
        };
        if actions.len() > TURNS_MAX {
            return Err(ScriptError::TooLong);
        }
        if let Some(index) = actions.iter().position(|&action| usize::from(action) >= count) {
            return Err(ScriptError::Action { index, action: actions[index], count });
        }
        let mut list = MoveList::new(notation, Heading::START);
        list.extend(actions.iter().copied());
        Ok(list.finish())
    }

    pub fn with_capacity(turns: usize) -> Self {
        Self { turns: Vec::with_capacity(turns), moves: None }
    }

    /// How many moves were written, if the script was given as one move a step.
    pub fn written_moves(&self) -> Option<u32> {
        self.moves
    }

    /// Adds a turn after the last one. Going straight on needs no entry.
    ///
    /// # Errors
    /// If its time is not after the last or is past `u32::MAX`, or the script is full.
    #[inline]
    pub fn push(&mut self, after: i64, turn: Turn) -> Result<(), ScriptError> {
        let (index, earliest) = (self.turns.len(), self.earliest_next());
        if !(earliest..=u32::MAX.into()).contains(&after) {
            return Err(ScriptError::Time { index, after, earliest });
        }
        if turn != Turn::Straight {
            if index == TURNS_MAX {
                return Err(ScriptError::TooLong);
            }
            self.turns.push(TimedTurn { after: after as u32, turn });
        }
        Ok(())
    }

    #[inline]
    fn earliest_next(&self) -> i64 {
        self.turns.last().map_or(0, |last| i64::from(last.after) + 1)
    }

    pub fn turns(&self) -> &[TimedTurn] {
        &self.turns
    }
}

/// A board and the script to play on it. It displays as the judge's file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    pub layout: Layout,
    pub script: Script,
}

impl Game {
    pub fn score(&self) -> Score {
        score(&self.layout, &self.script)
    }

    /// The judge's file, with its script in this notation.
    pub fn text(&self, notation: Notation) -> String {
        let (apples, words) = (self.layout.apples(), self.script.words(notation));
        let count = match notation {
            Notation::Turns => words.len(),
            _ => words.first().map_or(0, String::len),
        };
        let cells = apples.iter().map(|apple| format!("{} {}", apple.row, apple.column));
        let head = [format!("{}\n{}", self.layout.size(), apples.len())].into_iter();
        head.chain(cells).chain([count.to_string()]).chain(words).map(|line| line + "\n").collect()
    }
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(Notation::Turns))
    }
}
