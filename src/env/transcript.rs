use super::Error;
use crate::game::{Board, Cell, Heading, Layout};
use crate::script::{Game, Script, ScriptError};

/// What a board forgets of an episode without respawn: its turns, and the apples that were eaten.
///
/// A new one stands for second 0, so that a reset need not copy the apples.
#[derive(Clone, Debug)]
pub struct Transcript {
    script: Result<Script, ScriptError>,
    heading: Heading,
    eaten: Vec<Cell>,
}

impl Default for Transcript {
    fn default() -> Self {
        Self { script: Ok(Script::default()), heading: Heading::START, eaten: Vec::new() }
    }
}

impl Transcript {
    /// Must see the board after every move.
    pub fn note_move(&mut self, board: &Board) {
        let turn = self.heading.turn_towards(board.heading());
        self.heading = board.heading();
        if let Ok(script) = &mut self.script
            && let Err(error) = script.push(board.time() as i64 - 1, turn)
        {
            self.script = Err(error);
        }
        if board.length() as usize > self.eaten.len() + 1 {
            self.eaten.push(board.grid().cell(board.head()));
        }
    }

    /// The game that leads to this board, with its apples in reading order.
    pub fn game(&self, board: &Board) -> Result<Game, Error> {
        let too_long =
            |error| Error::Invalid(format!("the episode is too long to export: {error}"));
        let script = self.script.clone().map_err(too_long)?;
        let mut apples = board.state().apples;
        apples.extend(&self.eaten);
        apples.sort_unstable();
        Ok(Game { layout: Layout::from_cells(board.size(), apples)?, script })
    }
}
