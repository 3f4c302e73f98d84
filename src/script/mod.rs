//! The judge's format, and the score of a turn script.
//!
//! ```
//! use dummy_snake::script::{self, Notation};
//!
//! let game = script::parse_game(b"4  1  1 3  1  2 D", Notation::Turns)?;
//! let score = game.score();
//! assert_eq!((score.seconds, score.cleared_at), (6, Some(2)));
//! # Ok::<(), script::ParseError>(())
//! ```

mod error;
mod lexer;
mod lines;
mod moves;
mod parser;
mod quoting;
mod reader;
mod score;
mod spelling;
mod text;
mod turns;
mod wrapping;

pub use error::{ParseError, Position};
pub use lines::{Lines, parse_line, parse_scripts, script_lines};
pub use moves::MoveLog;
pub use parser::{Notation, parse_board, parse_boards, parse_game, parse_next_moves, parse_script};
pub(crate) use quoting::without_place;
pub use quoting::{excerpt, printable};
pub use reader::{GameReader, Pause};
pub(crate) use score::Referee;
pub use score::{Score, score};
pub use text::{ReadError, TEXT_MAX_BYTES, decoded, read_decoded, read_text};
pub use turns::{
    Game, Script, ScriptError, TURN_BYTES, TURNS_MAX, TimedTurn, turn_of_letter, turn_of_word,
};
