//! A text of several lines beside a board, which may be one script or one script a line.

use serde::Deserialize;

use super::lexer::Lexer;
use super::parser::parse_uncounted;
use super::wrapping::is_fence;
use super::{Notation, ParseError, Position, Script, parse_script};
use crate::game::Heading;

const EACH_HINT: &str = "pass --lines each if every line is a script";

/// What the lines of a text are. Without a choice, a text that could be either is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::VariantArray)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Lines {
    /// Every line is a script of its own
    Each,
    /// All lines together are one script
    Join,
}

/// Each line that has more than a comment or a code fence, and where its first word is.
pub fn script_lines(text: &[u8]) -> impl Iterator<Item = (Position, &[u8])> {
    let (mut lexer, mut position) = (Lexer::new(text), Position::START);
    std::iter::from_fn(move || {
        let previous = lexer.start;
        let line = std::iter::from_fn(|| lexer.line()).find(|line| !is_fence(line))?;
        position = position.after(&text[previous..lexer.start]);
        Some((position, line))
    })
}

/// Parses a line that [`script_lines`] gave.
///
/// # Errors
/// If it is no script. The error has its place in the whole text.
pub fn parse_line(start: Position, line: &[u8], notation: Notation) -> Result<Script, ParseError> {
    let script = parse_script(line, notation);
    script.and_then(|script| refuse_list_of_scripts(line, notation).map(|()| script)).map_err(
        |error| {
            let position = Position { column: start.column + error.position.column - 1, ..start };
            ParseError { position, ..error }
        },
    )
}

/// The scripts of a text, in order. There is at least one, or an error in its place.
pub fn parse_scripts(
    text: &[u8],
    notation: Notation,
    lines: Option<Lines>,
) -> impl Iterator<Item = Result<Script, ParseError>> {
    let mut each = script_lines(if lines == Some(Lines::Each) { text } else { b"" }).peekable();
    let whole = each.peek().is_none().then(|| match lines {
        None => parse_unambiguous(text, notation),
        Some(_) => parse_script(text, notation),
    });
    whole.into_iter().chain(each.map(move |(start, line)| parse_line(start, line, notation)))
}

/// A count before the moves, or a single move on each line, shows that the lines are one script.
fn parse_unambiguous(text: &[u8], notation: Notation) -> Result<Script, ParseError> {
    let (script, uncounted) =
        parse_uncounted(text, notation, Heading::START).map_err(|mut error| {
            let is_script = |(_, line): &(Position, &[u8])| parse_script(line, notation).is_ok();
            let is_crowded = |(_, line): (Position, &[u8])| {
                parse_uncounted(line, notation, Heading::START)
                    .is_ok_and(|(script, moves)| moves.unwrap_or(2 * script.turns().len()) > 1)
            };
            let mut first_lines = script_lines(text).take(2).filter(is_script);
            if first_lines.next().is_some_and(is_crowded) && first_lines.next().is_some() {
                error.expected += &format!("; {EACH_HINT}");
            }
            error
        })?;
    refuse_list_of_scripts(text, notation)?;
    let has_line_ends = |text: &[u8]| text.iter().any(|byte| !(b' '..=b'~').contains(byte));
    if let Some(moves) = uncounted
        && has_line_ends(text.trim_ascii())
        && let Some((position, second)) = script_lines(text).nth(1)
        && moves > script_lines(text).count()
    {
        let expected = format!(
            "one line, or one move a line, since this text is ambiguous: {EACH_HINT}, or \
             --lines join if all are one (lines= in Python and gRPC)"
        );
        return Err(ParseError { position, found: super::excerpt(second), expected });
    }
    Ok(script)
}

/// In `["RR", "DD"]`, each item may be a script or a part of one. In `["R2", "D2"]`, each is a move.
fn refuse_list_of_scripts(text: &[u8], notation: Notation) -> Result<(), ParseError> {
    let Some(start) = memchr::memchr(b'[', text) else { return Ok(()) };
    let list = &text[start + 1..];
    let quoted = list.split(|byte| b"\"'".contains(byte)).skip(1).step_by(2);
    let nested = list.split(|byte| b"[]".contains(byte)).skip(1).step_by(2);
    let holds_several = |item: &&[u8]| {
        let words = item.split(|byte| byte.is_ascii_whitespace() || b"\"',".contains(byte));
        let bare = Vec::from_iter(words).join(&b' ');
        let is_count = |byte: &u8| {
            notation != Notation::Turns && (byte.is_ascii_digit() || b"xX*".contains(byte))
        };
        let bare = Vec::from_iter(bare.into_iter().filter(|byte| !is_count(byte)));
        parse_uncounted(&bare, notation, Heading::START).is_ok_and(|(_, moves)| moves > Some(1))
    };
    let several = [Vec::from_iter(quoted), Vec::from_iter(nested)]
        .into_iter()
        .find_map(|items| items.iter().copied().find(holds_several).filter(|_| items.len() > 1));
    several.map_or(Ok(()), |item| {
        Err(ParseError {
            position: Position::START.after(&text[..start]),
            found: super::excerpt(item),
            expected:
                "one move an item, since this list is ambiguous: put one script on each line \
                       and pass --lines each, or pass --lines join if all are one"
                    .into(),
        })
    })
}
