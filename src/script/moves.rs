//! Scripts of one move a step, to and from their turns.

use super::{Notation, Script, TURNS_MAX, TimedTurn};
use crate::game::{Heading, Turn};

/// Turns moves into a script as they come. The caller keeps their number within the limit.
pub(super) struct MoveList {
    is_absolute: bool,
    turns: Vec<TimedTurn>,
    heading: Heading,
    count: u32,
}

impl MoveList {
    pub fn new(notation: Notation, heading: Heading) -> Self {
        let is_absolute = notation == Notation::Absolute;
        Self { is_absolute, turns: Vec::new(), heading, count: 0 }
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// Adds actions that are in range.
    #[inline]
    pub fn extend(&mut self, actions: impl ExactSizeIterator<Item = u8>) {
        let (mut turned, mut heading, count) = (self.turns.len(), self.heading, actions.len());
        self.turns.resize(turned + count, TimedTurn { after: 0, turn: Turn::Straight });
        for (after, action) in (self.count..).zip(actions) {
            let turn = match self.is_absolute {
                true => heading.turn_towards(Heading::from_quarters(action)),
                false => Turn::ALL[usize::from(action)],
            };
            heading = heading.turned(turn);
            // Always written and only sometimes kept: a branch here cannot be predicted.
            self.turns[turned] = TimedTurn { after, turn };
            turned += usize::from(turn != Turn::Straight);
        }
        self.turns.truncate(turned);
        (self.heading, self.count) = (heading, self.count + count as u32);
    }

    /// Adds the last action again. Only a repeated turn takes time or memory.
    pub fn repeat(&mut self, action: u8, times: usize) {
        if self.is_absolute || action == Turn::Straight as u8 {
            self.count += times as u32;
        } else {
            self.extend(std::iter::repeat_n(action, times));
        }
    }

    pub fn finish(self) -> Script {
        Script { turns: self.turns, moves: Some(self.count) }
    }
}

impl Script {
    /// The script on one line, as [`parse_script`](super::parse_script) reads it.
    pub fn text(&self, notation: Notation) -> String {
        let words = self.words(notation);
        if words.is_empty() { "0".into() } else { words.join(" ") }
    }

    /// Each turn, or all moves as one word.
    pub(super) fn words(&self, notation: Notation) -> Vec<String> {
        if notation == Notation::Turns {
            let word = |turn: &TimedTurn| format!("{} {}", turn.after, turn.letter());
            return self.turns.iter().map(word).collect();
        }
        let is_absolute = notation == Notation::Absolute;
        let letter = |(turn, heading): (Turn, Heading)| {
            char::from(if is_absolute { heading.letter() } else { b"SLR"[turn as usize] })
        };
        let word = String::from_iter(self.each_move(Heading::START).map(letter));
        Vec::from_iter((!word.is_empty()).then_some(word))
    }

    /// The turn and the new heading of each written move, or of each move up to the last turn.
    pub fn each_move(&self, mut heading: Heading) -> impl Iterator<Item = (Turn, Heading)> {
        let count = self.moves.or(self.turns.last().map(|last| last.after.saturating_add(1)));
        let mut turns = self.turns.iter().peekable();
        (0..count.unwrap_or(0)).map(move |time| {
            let turn =
                turns.next_if(|due| due.after == time).map_or(Turn::Straight, |due| due.turn);
            heading = heading.turned(turn);
            (turn, heading)
        })
    }
}

/// Writes down an episode as it is played, in the absolute notation.
#[derive(Clone, Debug, Default)]
pub struct MoveLog(String);

impl MoveLog {
    #[inline]
    pub fn push(&mut self, heading: Heading) {
        if self.0.len() <= TURNS_MAX {
            self.0.push(heading.letter().into());
        }
    }

    /// The moves so far, or no text if they are too many for a script. The log starts anew.
    pub fn take(&mut self) -> String {
        Some(std::mem::take(&mut self.0)).filter(|text| text.len() <= TURNS_MAX).unwrap_or_default()
    }
}
