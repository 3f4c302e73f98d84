//! Splits one file into its games, its JSON lines or its scripts.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::iter;
use std::path::Path;

use super::json_line;
use super::stdin::Pausing;
use crate::cli::input;
use crate::script::{
    self, Entry, GameReader, Lines, Pause, Position, ReadError, Scorer, TEXT_MAX_BYTES,
};

/// Enough to get past blank lines and comments to the first word of a file.
const HEAD_BYTES: usize = 4096;
const BUFFER_BYTES: usize = 64 << 10;

pub enum Content {
    Entry(Entry<'static>),
    /// Left for the scoring threads to parse.
    JsonLine(u64, Vec<u8>),
    /// A script of its own, and where it starts.
    ScriptLine(Position, Vec<u8>),
}

/// `None` stands for a [`Pause`].
type Contents = Box<dyn Iterator<Item = Option<Content>> + Send>;

impl From<ReadError> for Content {
    fn from(error: ReadError) -> Self {
        Self::Entry(Entry::Read(Err(error.into())))
    }
}

pub fn contents(path: &Path, scorer: &Scorer) -> Result<Contents, ReadError> {
    let mut rest = script::decoded(input::open(path)?);
    let (head, ended) = read_head(&mut rest)?;
    let is_json = is_json_lines(path, &head);
    // A terminal that has had its Ctrl-D must not be read again.
    let rest = rest.take(if ended { 0 } else { u64::MAX });
    if scorer.board.is_some() && !is_json && scorer.lines != Some(Lines::Each) {
        let script = script::read_decoded(Cursor::new(head).chain(rest))?;
        return Ok(Box::new(iter::once(Some(Content::Entry(Entry::Text(script.into()))))));
    }
    let rest: Box<dyn Read + Send> =
        if input::is_stdin(path) { Box::new(Pausing::new(rest)) } else { Box::new(rest) };
    let text = Cursor::new(head).chain(rest);
    if is_json {
        return Ok(Box::new(by_line(text, "JSON lines", |line, lines_before, found| {
            if !is_skipped(&line) {
                found.push_back(Content::JsonLine(lines_before + 1, line));
            }
            1
        })));
    }
    if scorer.board.is_some() {
        // A lone CR ends a script too.
        return Ok(Box::new(by_line(text, "scripts", |text, lines_before, found| {
            found.extend(script::script_lines(&text).map(|(start, line)| {
                Content::ScriptLine(
                    Position { line: lines_before + start.line, ..start },
                    line.into(),
                )
            }));
            Position::START.after(&text).line - 1
        })));
    }
    Ok(Box::new(GameReader::new(text, scorer.notation).map(|game| match game {
        Err(ReadError::Io(error)) if Pause::is(&error) => None,
        game => Some(Content::Entry(game.into())),
    })))
}

/// As much of a text as shows its format, and whether it ends there.
fn read_head(text: &mut impl Read) -> io::Result<(Vec<u8>, bool)> {
    let (mut head, mut filled) = ([0; HEAD_BYTES], 0);
    loop {
        let count = match text.read(&mut head[filled..]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            count => count?,
        };
        filled += count;
        let whole_lines = &head[..memchr::memrchr(b'\n', &head[..filled]).unwrap_or(0)];
        let shows_format = telling_lines(whole_lines).count() == 2 || has_object(whole_lines);
        if count == 0 || filled == HEAD_BYTES || shows_format {
            return Ok((head[..filled].into(), count == 0));
        }
    }
}

fn is_json_lines(path: &Path, head: &[u8]) -> bool {
    path.extension().is_some_and(|ending| ending == "jsonl" || ending == "ndjson")
        || has_object(head)
}

fn has_object(head: &[u8]) -> bool {
    telling_lines(head).any(|line| line.trim_ascii_start().starts_with(b"{"))
}

/// The second line counts too, so that a bad first line does not lose the others.
fn telling_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> {
    head.split(|&byte| byte == b'\n').filter(|line| !is_skipped(line)).take(2)
}

fn is_skipped(line: &[u8]) -> bool {
    match line.trim_ascii_start() {
        [b'{', ..] => false,
        line => matches!(json_line::trimmed(line).trim_ascii_start(), [] | [b'#', ..]),
    }
}

/// Gives `split` the text up to each LF, and the number of lines before it. That adds what it finds
/// there, and says how many lines the text had.
fn by_line(
    text: impl Read,
    things: &'static str,
    split: fn(Vec<u8>, u64, &mut VecDeque<Content>) -> u64,
) -> impl Iterator<Item = Option<Content>> {
    let (mut text, mut found) = (BufReader::with_capacity(BUFFER_BYTES, text), VecDeque::new());
    let (mut line, mut lines_before, mut found_any, mut broken) = (Vec::new(), 0, false, false);
    iter::from_fn(move || {
        while !broken {
            if let Some(content) = found.pop_front() {
                found_any = true;
                return Some(Some(content));
            }
            let room = TEXT_MAX_BYTES + 1 - line.len();
            let error = match text.by_ref().take(room as u64).read_until(b'\n', &mut line) {
                Err(error) if Pause::is(&error) => return Some(None),
                Err(error) => error.into(),
                Ok(_) if line.len() > TEXT_MAX_BYTES => ReadError::TooLong,
                Ok(_) if line.is_empty() && found_any => return None,
                Ok(_) if line.is_empty() => {
                    io::Error::other(format!("the file has no {things} to score")).into()
                }
                Ok(_) => {
                    lines_before += split(std::mem::take(&mut line), lines_before, &mut found);
                    continue;
                }
            };
            broken = true;
            return Some(Some(error.into()));
        }
        None
    })
}
