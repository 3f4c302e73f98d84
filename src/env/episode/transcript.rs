use serde::{Deserialize, Serialize};

use crate::env::Error;
use crate::game::{Board, Cell, Heading, Layout};
use crate::script::{Game, Script, TURNS_MAX};

/// What a board forgets of an episode: its turns, and the apples that were eaten.
///
/// A new one stands for second 0, so that a reset need not copy the apples.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transcript {
    /// `None` once the episode is too long for a script.
    script: Option<Script>,
    heading: Heading,
    eaten: Vec<Cell>,
}

impl Default for Transcript {
    fn default() -> Self {
        Self { script: Some(Script::default()), heading: Heading::START, eaten: Vec::new() }
    }
}

impl Transcript {
    /// Must see the board after every move.
    pub fn note_move(&mut self, board: &Board) {
        let turn = self.heading.turn_towards(board.heading());
        self.heading = board.heading();
        self.script.take_if(|script| script.push(board.time() as i64 - 1, turn).is_err());
        if board.length() as usize > self.eaten.len() + 1 {
            self.eaten.push(board.grid().cell(board.head()));
        }
    }

    /// # Errors
    /// [`Error::Invalid`] if the episode has more turns or moves than a script may have.
    pub fn script(&self) -> Result<Script, Error> {
        self.script.clone().ok_or_else(|| {
            Error::Invalid(format!(
                "the episode is too long to export: a script has at most {TURNS_MAX} turns, in {} moves",
                u32::MAX
            ))
        })
    }

    /// The game that leads to this board, if no apple has respawned. Its apples are in reading order.
    ///
    /// # Errors
    /// As [`Self::script`].
    pub fn game(&self, board: &Board) -> Result<Game, Error> {
        let script = self.script()?;
        let mut apples = board.state().apples;
        apples.extend(&self.eaten);
        apples.sort_unstable();
        Ok(Game { layout: Layout::from_cells(board.size(), apples)?, script })
    }
}
