//! The messages of `ScoreService.Solve`.

use std::time::Duration;

use super::enums::WireEnum;
use super::proto::{self, puzzle::Content};
use crate::agents::solver::Solution;
use crate::env::Error;
use crate::game::{Heading, Layout};
use crate::script::{self, Notation};

impl proto::SolveRequest {
    /// Asks for scripts that [`proto::Solution::unpack`] can read.
    pub fn new(boards: &[Layout], time_limit: Duration) -> Self {
        let puzzle = |board: &Layout| proto::Puzzle { content: Some(Content::Board(board.into())) };
        Self {
            puzzles: boards.iter().map(puzzle).collect(),
            time_limit_secs: Some(time_limit.as_secs_f64()),
            moves: Notation::Absolute.number(),
        }
    }

    /// # Errors
    /// [`Error::Invalid`] if `moves` is no value of its enum.
    pub fn notation(&self) -> Result<Notation, Error> {
        Ok(Notation::from_number(self.moves)?.unwrap_or_default())
    }
}

impl TryFrom<&proto::Puzzle> for Layout {
    type Error = String;

    fn try_from(puzzle: &proto::Puzzle) -> Result<Self, String> {
        match puzzle.content.as_ref().ok_or("give one of board, text and level")? {
            Content::Board(board) => Self::try_from(board).map_err(|error| error.to_string()),
            Content::Text(text) => {
                script::parse_board(text.as_bytes()).map_err(|error| error.to_string())
            }
            Content::Level(level) => {
                let level = level.checked(false).map_err(|error| error.to_string())?;
                level.fixed_layout().ok_or_else(|| "the solver does not cover respawn".into())
            }
        }
    }
}

impl proto::Solution {
    pub fn new(solution: &Solution, notation: Notation) -> Self {
        Self {
            steps: solution.steps(),
            shortest: solution.is_shortest(),
            lower_bound: solution.lower_bound(),
            script: solution.script().text(notation),
        }
    }

    /// `None` unless its script is in the absolute notation.
    pub fn unpack(self) -> Option<Solution> {
        let heading = |letter| Heading::ALL.into_iter().find(|heading| heading.letter() == letter);
        let moves =
            self.script.bytes().take(self.steps as usize).map(heading).collect::<Option<_>>()?;
        Some(Solution { moves, lower_bound: self.lower_bound })
    }
}
