use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Notation, Score, score};
use crate::game::{Heading, Layout, Turn};

/// The most turns, or one-letter moves, in a script.
pub const TURNS_MAX: usize = 10_000_000;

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

/// Left and right turns at rising times.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Script {
    turns: Vec<TimedTurn>,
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
        let mut turns = vec![TimedTurn { after: 0, turn: Turn::Straight }; actions.len()];
        let (mut heading, mut turned) = (Heading::START, 0);
        for (after, &action) in (0..).zip(actions) {
            let turn = match notation {
                Notation::Absolute => heading.turn_towards(Heading::from_quarters(action)),
                _ => Turn::ALL[usize::from(action)],
            };
            heading = heading.turned(turn);
            // Always written and only sometimes kept: a branch here cannot be predicted.
            turns[turned] = TimedTurn { after, turn };
            turned += usize::from(turn != Turn::Straight);
        }
        turns.truncate(turned);
        Ok(Self { turns })
    }

    pub fn with_capacity(turns: usize) -> Self {
        Self { turns: Vec::with_capacity(turns) }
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
}

impl fmt::Display for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}", self.layout.size(), self.layout.apples().len())?;
        for apple in self.layout.apples() {
            writeln!(f, "{} {}", apple.row, apple.column)?;
        }
        writeln!(f, "{}", self.script.turns.len())?;
        for turn in &self.script.turns {
            writeln!(f, "{} {}", turn.after, turn.letter())?;
        }
        Ok(())
    }
}
