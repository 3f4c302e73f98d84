//! The grammar of games, boards and scripts.

use serde::{Deserialize, Serialize};

use super::error::{Fault, ParseError, Position};
use super::lexer::Lexer;
use super::spelling::moves;
use super::wrapping::{Unwrapped, unwrap};
use super::{Game, Script, ScriptError, TURNS_MAX, turn_of_letter};
use crate::game::{Cell, Heading, Layout, LayoutError, SIZE_MAX, SIZE_MIN};

/// How a script is written. `D` is a right turn in one and down in another, so it is never guessed.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::VariantArray,
)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Notation {
    /// The judge's `X C`: after move X, turn left (L) or right (D or R)
    #[default]
    Turns,
    /// One letter a step: S straight, L left, R right
    Relative,
    /// One letter a step: U up, R right, D down, L left
    Absolute,
}

pub(super) const STRAY_TEXT_HINT: &str =
    "check the number of turns, and put # before a note or an expected answer";
const MOVES_HINT: &str = "for one letter a step, set moves to relative or absolute";

/// Parses a text that holds exactly one game.
///
/// # Errors
/// The place and the cause, if the text is anything else.
pub fn parse_game(text: &[u8], notation: Notation) -> Result<Game, ParseError> {
    whole(text, "the game", |lexer| game(lexer, notation))
}

/// Parses a judge's file for its board. Its turns are optional, and checked if they are there.
///
/// # Errors
/// The place and the cause, if the text is not one valid board.
pub fn parse_board(text: &[u8]) -> Result<Layout, ParseError> {
    whole(text, "the board", |lexer| {
        let layout = layout(lexer)?;
        if lexer.has_word() {
            counted_script(lexer, Notation::Turns, Heading::START, Some(&layout))?;
        }
        Ok(layout)
    })
}

/// Parses one board after another. Either all of them have turns, which are not used, or none.
///
/// # Errors
/// The place and the cause, if the text is anything else.
pub fn parse_boards(text: &[u8]) -> Result<Vec<Layout>, ParseError> {
    let all = |board: fn(&mut Lexer) -> Result<Layout, Fault>| {
        let mut lexer = Lexer::new(text);
        let mut boards = vec![board(&mut lexer)?];
        while lexer.has_word() {
            boards.push(board(&mut lexer)?);
        }
        Ok::<_, Fault>(boards)
    };
    let boards = all(|lexer| Ok(game(lexer, Notation::Turns)?.layout)).or_else(|as_games| {
        all(layout).map_err(|as_boards| std::cmp::max_by_key(as_boards, as_games, |one| one.start))
    });
    boards.map_err(|fault| fault.locate(text, Position::START))
}

/// Parses a script without its board, however many lines it has. The count before its turns or
/// moves is optional.
///
/// # Errors
/// The place and the cause, if the text is not one valid script.
pub fn parse_script(text: &[u8], notation: Notation) -> Result<Script, ParseError> {
    parse_uncounted(text, notation, Heading::START).map(|(script, _)| script)
}

/// The same for absolute moves that go on with a game, whose snake has this heading.
///
/// # Errors
/// As [`parse_script`].
pub fn parse_next_moves(text: &[u8], heading: Heading) -> Result<Script, ParseError> {
    parse_uncounted(text, Notation::Absolute, heading).map(|(script, _)| script)
}

/// The same, with the number of turns or moves if nothing shows where the script ends.
pub(super) fn parse_uncounted(
    text: &[u8],
    notation: Notation,
    heading: Heading,
) -> Result<(Script, Option<usize>), ParseError> {
    let is_script = |word: &[u8]| script(&mut Lexer::new(word), notation, heading, false).is_ok();
    let Unwrapped { text: bare, is_list } = unwrap(text, is_script);
    let parsed = whole(&bare, "the script", |lexer| script(lexer, notation, heading, is_list));
    parsed.map_err(|mut error| {
        if parse_game(text, notation).is_ok() {
            error.expected += "; this text is a whole game, so give no board with it";
        }
        error
    })
}

fn script(
    lexer: &mut Lexer,
    notation: Notation,
    heading: Heading,
    is_list: bool,
) -> Result<(Script, Option<usize>), Fault> {
    let mut ahead = lexer.clone();
    let script = match (ahead.number(), notation) {
        (None, _) if ahead.last().is_empty() && is_list => empty_script(notation),
        (None, _) if ahead.last().is_empty() => {
            // Only a comment, which may be a spreadsheet's `#N/A`.
            let start = ahead.text.len() - ahead.text.trim_ascii_start().len();
            let is_one_word = !ahead.text[start..].iter().any(u8::is_ascii_whitespace);
            let only = if is_one_word { start } else { ahead.end };
            return Err(ahead.fault_from(only, "a script; write 0 for one that never turns"));
        }
        (None, Notation::Turns) => {
            let expected = "a turn such as `3 D`, or the number of turns";
            return Err(ahead.fault(format!("{expected}; {MOVES_HINT}")));
        }
        (Some(_), Notation::Turns)
            if is_list || ahead.word().first().is_some_and(u8::is_ascii_alphabetic) =>
        {
            turns(lexer, None)?
        }
        (Some(_), _) if !is_list => {
            return Ok((counted_script(lexer, notation, heading, None)?, None));
        }
        _ => moves(lexer, notation, heading, None)?,
    };
    let count = script.written_moves().map_or(script.turns().len(), |moves| moves as usize);
    Ok((script, (!is_list).then_some(count)))
}

fn whole<T>(
    text: &[u8],
    name: &str,
    parse: impl FnOnce(&mut Lexer) -> Result<T, Fault>,
) -> Result<T, ParseError> {
    let mut lexer = Lexer::new(text);
    let parsed = parse(&mut lexer).and_then(|parsed| match lexer.word() {
        [] => Ok(parsed),
        _ => Err(lexer.fault(format!("nothing after {name}; {STRAY_TEXT_HINT}"))),
    });
    parsed.map_err(|fault| fault.locate(text, Position::START))
}

pub(super) fn game(lexer: &mut Lexer, notation: Notation) -> Result<Game, Fault> {
    let layout = layout(lexer)?;
    let script = counted_script(lexer, notation, Heading::START, Some(&layout))?;
    Ok(Game { layout, script })
}

fn layout(lexer: &mut Lexer) -> Result<Layout, Fault> {
    let size = (lexer.number().and_then(|size| Layout::check_size(size).ok()))
        .ok_or_else(|| lexer.fault(format!("the board size N, from {SIZE_MIN} to {SIZE_MAX}")))?;
    let count_max = Layout::apples_max(size);
    let count = (lexer.number().filter(|&count| count <= count_max.into()))
        .ok_or_else(|| lexer.fault(format!("the number of apples K, from 0 to {count_max}")))?;

    let before_apples = lexer.clone();
    let mut apples = Vec::with_capacity(plausible(count, lexer));
    for index in 0..count {
        let expected =
            move |part| format!("the {part} of apple {} of {count}, from 1 to {size}", index + 1);
        let on_board = |line: &i64| (1..=size.into()).contains(line);
        let row = lexer.number().filter(on_board).ok_or_else(|| lexer.fault(expected("row")))?;
        let column =
            lexer.number().filter(on_board).ok_or_else(|| lexer.fault(expected("column")))?;
        apples.push(Cell { row: row as u16, column: column as u16 });
    }
    Layout::from_cells(size, apples).map_err(|error| match error {
        LayoutError::OnStart { index } => {
            blame_apple(before_apples, index, "an apple off (1, 1), where the snake starts")
        }
        LayoutError::Repeated { index, .. } => {
            blame_apple(before_apples, index, "an apple on a cell that has none yet")
        }
        other => lexer.fault(other.to_string()),
    })
}

/// A capacity for `count` pairs that the rest of the text could fill.
fn plausible(count: i64, lexer: &Lexer) -> usize {
    (count as usize).min((lexer.text.len() - lexer.end) / 4)
}

fn blame_apple(mut lexer: Lexer, index: usize, expected: &str) -> Fault {
    for _ in 0..=2 * index {
        lexer.word();
    }
    let start = lexer.start;
    lexer.word();
    lexer.fault_from(start, expected)
}

fn counted_script(
    lexer: &mut Lexer,
    notation: Notation,
    heading: Heading,
    layout: Option<&Layout>,
) -> Result<Script, Fault> {
    let count = (lexer.number().filter(|&count| count <= TURNS_MAX as i64))
        .ok_or_else(|| bad_count(lexer, notation, layout))?;
    if count == 0 {
        return Ok(empty_script(notation));
    }
    let at_count = lexer.clone();
    let script = if notation == Notation::Turns {
        refuse_grouped_digits(lexer)?;
        turns(lexer, Some(count))
    } else {
        moves(lexer, notation, heading, Some(count as usize))
    };
    script.map_err(|fault| false_count(at_count, notation, layout).unwrap_or(fault))
}

fn empty_script(notation: Notation) -> Script {
    Script { turns: Vec::new(), moves: (notation != Notation::Turns).then_some(0) }
}

/// `1,200 D` is either a turn after move 1200, or a count of 1 and a turn after move 200.
fn refuse_grouped_digits(lexer: &mut Lexer) -> Result<(), Fault> {
    const GROUP_MARKS: [&str; 4] = [",", "\u{a0}", "\u{2009}", "\u{202f}"];
    let mut ahead = lexer.clone();
    if lexer.last().len() > 3 || ahead.number().is_none() || ahead.last().len() != 3 {
        return Ok(());
    }
    let gap = &lexer.text[lexer.end..ahead.start];
    // Where the same mark also stands before the count, it is simply this text's separator.
    if !GROUP_MARKS.iter().any(|mark| mark.as_bytes() == gap)
        || lexer.text[..lexer.start].ends_with(gap)
    {
        return Ok(());
    }
    let start = lexer.start;
    *lexer = ahead;
    Err(lexer.fault_from(
        start,
        "one number without a thousands separator, or the number of turns on a line of its own",
    ))
}

/// Names the cause when the word after a count shows that the count is something else.
#[cold]
fn false_count(at_count: Lexer, notation: Notation, layout: Option<&Layout>) -> Option<Fault> {
    let apples = layout?.apples().len();
    let mut lexer = at_count.clone();
    let is_number = lexer.number().is_some();
    if lexer.text[at_count.end..lexer.start].iter().any(|byte| b"\r\n".contains(byte)) {
        return None;
    }
    let expected = if is_number {
        let mut ahead = lexer.clone();
        if notation == Notation::Turns && ahead.number().is_none() && !ahead.last().is_empty() {
            return None;
        }
        format!("{}; K is {apples}, so this may be one apple too many", count_name(notation))
    } else if notation == Notation::Turns && is_turn(lexer.last()) {
        "the number of turns L first; only a script without its board may leave it out".into()
    } else {
        return None;
    };
    Some(lexer.fault_from(at_count.start, expected))
}

fn count_name(notation: Notation) -> &'static str {
    if notation == Notation::Turns { "the number of turns L" } else { "the number of moves" }
}

pub(super) fn is_turn(word: &[u8]) -> bool {
    matches!(word, [letter] if turn_of_letter(*letter).is_some())
}

fn is_moves(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(|letter| b"SLRUD".contains(&letter.to_ascii_uppercase()))
}

#[cold]
fn bad_count(lexer: &Lexer, notation: Notation, layout: Option<&Layout>) -> Fault {
    let mut expected = format!("{}, from 0 to {TURNS_MAX}", count_name(notation));
    let apples = layout.map_or(0, |layout| layout.apples().len());
    if notation == Notation::Turns && apples > 0 && is_turn(lexer.last()) {
        expected += &format!("; K is {apples}, so an apple may be missing");
    }
    lexer.fault(expected)
}

/// Reads `count` turns, or all that there are.
#[inline(always)]
fn turns(lexer: &mut Lexer, count: Option<i64>) -> Result<Script, Fault> {
    let mut script = Script::with_capacity(plausible(count.unwrap_or(0), lexer));
    // An inclusive range would need a second test for each turn.
    for number in (0..count.unwrap_or(i64::MAX)).map(|index| index + 1) {
        if count.is_none() && !lexer.has_word() {
            break;
        }
        let name =
            || count.map_or(format!("turn {number}"), |count| format!("turn {number} of {count}"));
        let after = lexer.number().ok_or_else(|| match lexer.last() {
            word if number == 1 && is_moves(word) => {
                lexer.fault(format!("the time X of {}; {MOVES_HINT}", name()))
            }
            _ => lexer.fault(format!("the time X of {}", name())),
        })?;
        let (start, end) = (lexer.start, lexer.end);
        let turn = lexer.turn().ok_or_else(|| match lexer.last() {
            [] => Fault { start, end, expected: format!("L or D after it, for {}", name()) },
            [b'0'..=b'9', _, _] => lexer.fault_from(
                start,
                format!("a time without a thousands separator, then L or D, for {}", name()),
            ),
            word if is_moves(word) => {
                lexer.fault(format!("L (left) or D (right) for {}; {MOVES_HINT}", name()))
            }
            _ => lexer.fault(format!("L (left) or D (right) for {}", name())),
        })?;
        script.push(after, turn).map_err(|error| match error {
            ScriptError::Time { earliest, .. } if after < earliest => lexer.fault_from(
                start,
                format!("a time X above {}, since each X is above the last", earliest - 1),
            ),
            ScriptError::Time { .. } => {
                lexer.fault_from(start, format!("a time X of at most {}", u32::MAX))
            }
            _ => lexer.fault_from(start, format!("at most {TURNS_MAX} turns")),
        })?;
    }
    Ok(script)
}
