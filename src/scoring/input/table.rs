//! CSV and TSV with a header.
//!
//! The `csv` crate's reader is not used, because it lets a quote that is never closed swallow the
//! rows after it, and here a bad row must cost no other its result.

use std::borrow::Cow;
use std::collections::HashSet;

use super::field::{Field, check_extra};
use super::pieces::{Boundary, Piece, line_end};
use super::row::Row;
use super::{Answers, REPLY, Value};
use crate::script::{TEXT_MAX_BYTES, excerpt};

const DELIMITERS: [u8; 3] = *b",;\t";
/// For a table of one column, whose cells may hold any of the others.
const NO_DELIMITER: u8 = b'\n';

pub struct Header {
    line: Vec<u8>,
    delimiter: u8,
    columns: Vec<(String, Option<Field>)>,
}

impl Header {
    /// The line as a header, if it names one of our fields.
    pub fn guess(line: &[u8]) -> Option<Self> {
        let split = |delimiter| {
            let names = cells(line, delimiter)
                .map(|cell| Some(String::from_utf8_lossy(&cell?).trim().to_owned()));
            let mut names: Vec<_> = names.collect::<Option<_>>()?;
            let delimiter = if names.len() > 1 { delimiter } else { NO_DELIMITER };
            while names.pop_if(|last| last.is_empty()).is_some() {}
            let column = |(name, number): (String, usize)| match Field::named(&name) {
                None if name.is_empty() => (format!("column_{number}"), None),
                field => (name, field),
            };
            let columns = names.into_iter().zip(1..).map(column).collect();
            Some(Self { line: line.trim_ascii().into(), delimiter, columns })
        };
        let best = DELIMITERS.into_iter().filter_map(split).max_by_key(Self::rank);
        best.filter(|header| header.fields().next().is_some())
    }

    /// Higher for a line that is more likely the header.
    pub fn rank(&self) -> (bool, usize, usize) {
        (self.has(Answers::Moves), self.fields().count(), self.columns.len())
    }

    pub(super) fn has(&self, answers: Answers) -> bool {
        let is_moves = |field| matches!(field, Field::Script | Field::Turns | Field::Game);
        match answers {
            Answers::Moves => self.fields().any(is_moves),
            Answers::Replies => self.extra_names().any(|name| name.eq_ignore_ascii_case(REPLY)),
        }
    }

    /// Refuses what would be wrong in every row.
    pub(super) fn checked(self, answers: Answers) -> Result<Self, String> {
        self.extra_names().filter(|_| answers == Answers::Moves).try_for_each(check_extra)?;
        let mut seen = HashSet::new();
        let mut names =
            self.columns.iter().map(|(name, field)| field.map_or(&**name, |field| field.name()));
        if let Some(name) = names.find(|name| !seen.insert(*name)) {
            return Err(format!("the header has `{}` twice", excerpt(name.as_bytes())));
        }
        match answers {
            _ if self.has(answers) => Ok(self),
            Answers::Moves => {
                Err("the header has no column `script`, `turns` or `game`; name the \
                 column of moves `script`, or write a run's rows with --with-moves"
                    .into())
            }
            Answers::Replies => Err("the header has no column `reply`".into()),
        }
    }

    pub fn extra_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|(_, field)| field.is_none()).map(|(name, _)| &**name)
    }

    fn fields(&self) -> impl Iterator<Item = Field> {
        self.columns.iter().filter_map(|&(_, field)| field)
    }

    pub fn record_ends(&self) -> RecordEnds {
        RecordEnds {
            header: self.line.clone(),
            delimiter: self.delimiter,
            scanned: 0,
            in_quotes: false,
        }
    }

    pub fn fill<'a>(&'a self, row: &mut Row<'a>, record: &'a [u8]) {
        for (index, cell) in cells(record, self.delimiter).enumerate() {
            let Some((name, field)) = self.columns.get(index) else {
                if cell.is_some_and(|cell| cell.trim_ascii().is_empty()) {
                    continue;
                }
                let (count, mark) = (self.columns.len(), char::from(self.delimiter));
                return row.refuse(format!(
                    "the row has more cells than the header's {count}; put quotes around a cell \
                     that holds {mark:?}"
                ));
            };
            let blame = |problem| format!("in `{}`, {problem}", excerpt(name.as_bytes()));
            match (cell.map(utf8), field) {
                (None, _) => row.refuse(blame("a quote is not closed at the end of the cell")),
                (Some(None), _) => row.refuse(blame("the text is not UTF-8; save as CSV UTF-8")),
                (Some(Some(text)), Some(field)) => row.set(*field, Value::Cell(text)),
                (Some(Some(text)), None) => row.add_extra(name.into(), Value::Cell(text)),
            }
        }
    }
}

fn utf8(bytes: Cow<[u8]>) -> Option<Cow<str>> {
    match bytes {
        Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::from),
        Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::from),
    }
}

fn spaces_at_start(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte == b' ').count()
}

/// The cells of a record. A cell whose quotes are wrong is `None`, and the last.
fn cells(record: &[u8], delimiter: u8) -> impl Iterator<Item = Option<Cow<'_, [u8]>>> {
    let record = record.strip_suffix(b"\n").unwrap_or(record);
    let mut rest = Some(record.strip_suffix(b"\r").unwrap_or(record));
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some(mut quoted) = text[spaces_at_start(text)..].strip_prefix(b"\"") else {
            let end = memchr::memchr(delimiter, text).unwrap_or(text.len());
            rest = text.get(end + 1..);
            return Some(Some(text[..end].trim_ascii().into()));
        };
        let mut unescaped = Vec::new();
        while let Some(quote) = memchr::memchr(b'"', quoted) {
            let (part, after) = (&quoted[..quote], &quoted[quote + 1..]);
            if let Some(more) = after.strip_prefix(b"\"") {
                unescaped.extend(&quoted[..=quote]);
                quoted = more;
                continue;
            }
            match after[spaces_at_start(after)..].split_first() {
                Some((&next, _)) if next != delimiter => break,
                next => rest = next.map(|(_, rest)| rest),
            }
            unescaped.extend(if unescaped.is_empty() { &[] } else { part });
            return Some(Some(if unescaped.is_empty() { part.into() } else { unescaped.into() }));
        }
        Some(None)
    })
}

/// A record ends with its line, unless a quoted cell runs on and is closed as it should be.
pub struct RecordEnds {
    header: Vec<u8>,
    delimiter: u8,
    scanned: usize,
    in_quotes: bool,
}

impl Boundary for RecordEnds {
    fn next_piece(&mut self, pending: &[u8], is_last: bool) -> Option<Piece> {
        let end = self.find_end(pending, is_last).filter(|&end| end > 0)?;
        (self.scanned, self.in_quotes) = (0, false);
        let record = pending[..end].trim_ascii();
        let is_empty = record.iter().all(|byte| *byte == self.delimiter || b" \t".contains(byte))
            || record.starts_with(b"\"\"")
                && cells(record, self.delimiter)
                    .all(|cell| cell.is_some_and(|cell| cell.is_empty()));
        // Files that were joined have the header again, perhaps after a byte order mark.
        let is_header = record.strip_prefix("\u{feff}".as_bytes()).unwrap_or(record) == self.header;
        Some(if is_empty || is_header { Piece::Gap(end) } else { Piece::Row(end) })
    }
}

impl RecordEnds {
    fn find_end(&mut self, pending: &[u8], is_last: bool) -> Option<usize> {
        let first_line = || match memchr::memchr2(b'\n', b'\r', pending) {
            Some(at) => line_end(pending, at, is_last),
            None => is_last.then_some(pending.len()),
        };
        loop {
            let rest = &pending[self.scanned..];
            let found = match self.in_quotes {
                true => memchr::memchr(b'"', rest),
                false => memchr::memchr3(b'"', b'\n', b'\r', rest),
            };
            let Some(at) = found.map(|offset| self.scanned + offset) else {
                self.scanned = pending.len();
                let is_unclosed = self.in_quotes && (is_last || pending.len() >= TEXT_MAX_BYTES);
                return if is_unclosed { first_line() } else { is_last.then_some(pending.len()) };
            };
            self.scanned = at;
            if pending[at] != b'"' {
                return line_end(pending, at, is_last);
            }
            let after = &pending[at + 1..];
            if !self.in_quotes {
                let before = pending[..at].iter().rfind(|&&byte| byte != b' ');
                self.in_quotes = before.is_none_or(|&byte| byte == self.delimiter);
            } else if after.starts_with(b"\"") {
                self.scanned += 1;
            } else {
                match after.get(spaces_at_start(after)) {
                    None if !is_last => return None,
                    Some(next) if ![self.delimiter, b'\n', b'\r'].contains(next) => {
                        return first_line();
                    }
                    _ => self.in_quotes = false,
                }
            }
            self.scanned += 1;
        }
    }
}
