//! Reads any number of games from a stream, in memory that depends only on the largest.

use std::io::{self, Read};

use super::error::{Fault, Position};
use super::lexer::Lexer;
use super::parser::{self, STRAY_TEXT_HINT};
use super::{Game, Notation, ReadError, TEXT_MAX_BYTES};

const WINDOW_MIN_BYTES: usize = 4 << 10;
const WINDOW_USUAL_BYTES: usize = 256 << 10;
/// A word that ends this close to the end of the window may go on beyond it.
const LOOKAHEAD_BYTES: usize = 64;

/// What a source may fail with before it waits for more text. Reading can go on afterwards.
#[derive(Debug, thiserror::Error)]
#[error("waiting for more text")]
pub struct Pause;

impl Pause {
    pub fn is(error: &io::Error) -> bool {
        error.get_ref().is_some_and(|cause| cause.is::<Self>())
    }
}

/// The games of a UTF-8 stream, up to its first error.
///
/// A game is given only once the next one parses or the stream ends, because stray text after it
/// may mean that its own counts are wrong. A [`Pause`] is passed on after the games before it.
pub struct GameReader<R> {
    source: R,
    notation: Notation,
    window: Vec<u8>,
    /// How much of the window has been parsed.
    parsed_bytes: usize,
    window_position: Position,
    source_ended: bool,
    source_paused: bool,
    held: Option<Game>,
    finished: bool,
}

impl<R: Read> GameReader<R> {
    pub fn new(source: R, notation: Notation) -> Self {
        Self {
            source,
            notation,
            window: Vec::new(),
            parsed_bytes: 0,
            window_position: Position::START,
            source_ended: false,
            source_paused: false,
            held: None,
            finished: false,
        }
    }

    /// The next game, or `None` at an end that follows a game.
    fn parse_next(&mut self) -> Result<Option<Game>, ReadError> {
        loop {
            let mut lexer =
                Lexer { text: &self.window, start: self.parsed_bytes, end: self.parsed_bytes };
            let parsed = match (lexer.has_word(), &self.held) {
                (false, Some(_)) => Ok(None),
                (_, held) => {
                    let start = lexer.end;
                    parser::game(&mut lexer, self.notation).map(Some).map_err(|fault| match held {
                        Some(_) => self.after_a_game(start, fault),
                        None => self.at_the_start(fault),
                    })
                }
            };
            // The words of a fault in the first game depend on whether the text ends soon after.
            let is_early =
                parsed.is_err() && self.held.is_none() && self.window.len() < WINDOW_MIN_BYTES;
            if self.source_ended || lexer.end + LOOKAHEAD_BYTES < self.window.len() && !is_early {
                self.parsed_bytes = lexer.end;
                return Ok(
                    parsed.map_err(|fault| fault.locate(&self.window, self.window_position))?
                );
            }
            self.slide_window()?;
        }
    }

    /// Adds the cause to a fault in the first game, if the text is only a part of one.
    fn at_the_start(&self, mut fault: Fault) -> Fault {
        if !self.source_ended {
            return fault;
        }
        let is_script = |notation| parser::parse_script(&self.window, notation).is_ok();
        if is_script(self.notation) {
            fault.expected += "; this text is only a script, so give a board with it";
        } else if parser::parse_board(&self.window).is_ok() && fault.start == fault.end {
            fault.expected += "; this text is only a board, so give a script with it, or add 0";
        } else if is_script(Notation::Relative) || is_script(Notation::Absolute) {
            fault.expected +=
                "; for one letter a step, give a board, and set moves to relative or absolute";
        }
        fault
    }

    /// Rewords a fault in what should be a further game, which starts at `start`.
    fn after_a_game(&self, start: usize, fault: Fault) -> Fault {
        let mut lexer = Lexer { text: &self.window, start, end: start };
        lexer.word();
        if fault.start == start || !lexer.clone().has_word() {
            return lexer.fault(format!(
                "the end of the input or a further game, which starts with a size from {} to {}; \
                 {STRAY_TEXT_HINT}",
                crate::game::SIZE_MIN,
                crate::game::SIZE_MAX,
            ));
        }
        if parser::is_turn(lexer.word()) && fault.start == lexer.start {
            let expected =
                "the end of the input or a further game; this may be one turn more than L says";
            return lexer.fault_from(start, expected);
        }
        let line = self.window_position.after(&self.window[..start]).line;
        Fault {
            expected: format!(
                "{} (in the game that starts on line {line}; if none does, {STRAY_TEXT_HINT})",
                fault.expected
            ),
            ..fault
        }
    }

    /// Drops what is parsed, and at least doubles the rest, so that parsing it again stays linear.
    /// Only a short rest is parsed again at a pause.
    fn slide_window(&mut self) -> Result<(), ReadError> {
        if std::mem::take(&mut self.source_paused) {
            return Err(io::Error::other(Pause).into());
        }
        self.window_position = self.window_position.after(&self.window[..self.parsed_bytes]);
        let grown_bytes = (4 * self.window.len()).clamp(WINDOW_MIN_BYTES, WINDOW_USUAL_BYTES);
        self.window.drain(..std::mem::take(&mut self.parsed_bytes));
        let kept_bytes = self.window.len();
        if kept_bytes > TEXT_MAX_BYTES {
            return Err(ReadError::TooLong);
        }
        let wanted_bytes = kept_bytes.max(grown_bytes).min(TEXT_MAX_BYTES + 1 - kept_bytes);
        self.window.reserve_exact(wanted_bytes);
        let mut wanted = self.source.by_ref().take(wanted_bytes as u64);
        while !self.source_paused {
            match wanted.read_to_end(&mut self.window) {
                Ok(_) => break,
                Err(error) if Pause::is(&error) => {
                    self.source_paused = kept_bytes < WINDOW_USUAL_BYTES;
                }
                Err(error) => return Err(error.into()),
            }
        }
        self.source_ended = !self.source_paused && wanted.limit() > 0;
        Ok(())
    }
}

impl<R: Read> Iterator for GameReader<R> {
    type Item = Result<Game, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.finished {
            let next = self.parse_next();
            self.finished = !matches!(next, Ok(Some(_)))
                && !matches!(&next, Err(ReadError::Io(error)) if Pause::is(error));
            match next {
                Err(error) => return Some(Err(error)),
                Ok(next) => {
                    if let Some(confirmed) = std::mem::replace(&mut self.held, next) {
                        return Some(Ok(confirmed));
                    }
                }
            }
        }
        None
    }
}
