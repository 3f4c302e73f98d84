//! Rows as JSON objects, one a line or in an array.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};

use super::Value;
use super::field::{Field, check_extra};
use super::pieces::{Boundary, Piece};
use super::row::Row;
use crate::script::{Position, excerpt, printable, without_place};

/// Whether each extra name so far is allowed, since the rows of a file share their names.
pub type CheckedNames = HashMap<String, Result<(), String>>;

/// Drops trailing spaces of any kind, and the byte order mark that joined files have midway.
fn trimmed(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end();
    match line {
        [.., b'}'] => line,
        _ => str::from_utf8(line).map_or(line, |line| line.trim_end().as_bytes()),
    }
}

/// Whether a line is blank or a comment.
pub fn is_skipped(line: &[u8]) -> bool {
    match line.trim_ascii_start() {
        [b'{', ..] => false,
        line => matches!(trimmed(line).trim_ascii_start(), [] | [b'#', ..]),
    }
}

/// Reads the object that starts at `start` into a row. Without `names`, any extra name is allowed.
pub fn fill<'a>(
    row: &mut Row<'a>,
    start: Position,
    text: &'a [u8],
    names: Option<&mut CheckedNames>,
) {
    let text = trimmed(text);
    if !text.trim_ascii_start().starts_with(b"{") {
        return row.refuse_at(start, format!("found `{}`, expected a JSON object", excerpt(text)));
    }
    let mut json = serde_json::Deserializer::from_slice(text);
    let Err(error) = json.deserialize_map(Members { row, names }).and_then(|()| json.end()) else {
        return;
    };
    let lines_before = text.split_inclusive(|&byte| byte == b'\n').take(error.line().max(1) - 1);
    let end = lines_before.map(<[u8]>::len).sum::<usize>() + error.column();
    let (before, cause) = (&text[..end.min(text.len())], without_place(&error));
    let rest = &text[before.len().saturating_sub(1)..];
    let cause = match rest.starts_with(b"NaN") || rest.starts_with(b"Infinity") {
        true => "NaN and Infinity are not JSON, so write null",
        false => &cause,
    };
    let near = excerpt(&before[before.len().saturating_sub(20)..]);
    let after = start.after(before);
    let place = Position { column: (after.column - 1).max(1), ..after };
    row.refuse_at(place, format!("{}, at the end of `{near}`", printable(cause)));
}

struct Members<'a, 'b> {
    row: &'b mut Row<'a>,
    names: Option<&'b mut CheckedNames>,
}

#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Visitor<'a> for Members<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((Name(name), json)) = members.next_entry()? {
            if let Some(field) = Field::named(&name) {
                self.row.set(field, Value::Json(json));
                continue;
            }
            if let Some(names) = &mut self.names {
                if !names.contains_key(&*name) {
                    names.insert(name.to_string(), check_extra(&name));
                }
                if let Err(problem) = &names[&*name] {
                    self.row.refuse(problem);
                    continue;
                }
            }
            self.row.add_extra(name, Value::Json(json));
        }
        Ok(())
    }
}

/// Finds the elements of an array without parsing them, so that a bad one costs no other its result.
#[derive(Default)]
pub struct ElementEnds {
    is_open: bool,
    element: Scan,
}

#[derive(Default)]
struct Scan {
    scanned: usize,
    braces: usize,
    brackets: usize,
    in_string: bool,
    follows_colon: bool,
}

impl Boundary for ElementEnds {
    fn next_piece(&mut self, pending: &[u8], is_last: bool) -> Option<Piece> {
        let is_gap = |byte: &&u8| byte.is_ascii_whitespace() || **byte == b',';
        match (pending.iter().take_while(is_gap).count(), pending.first()) {
            (_, None) => (is_last && std::mem::take(&mut self.is_open)).then_some(Piece::Fault(
                "the array has no closing `]`, so the file may be cut short",
            )),
            (0, Some(&bracket @ (b'[' | b']'))) if bracket == b']' || !self.is_open => {
                self.is_open = bracket == b'[';
                Some(Piece::Gap(1))
            }
            (0, _) => {
                let end = self.element.find_end(pending);
                self.is_open &= end.is_some() || !is_last;
                let end = end.or(is_last.then_some(pending.len()))?;
                self.element = Scan::default();
                Some(Piece::Row(end))
            }
            // A CR goes with its LF, or the two would count as two lines.
            (gap, _) if gap == pending.len() && pending.ends_with(b"\r") && !is_last => None,
            (gap, _) => Some(Piece::Gap(gap)),
        }
    }
}

impl Scan {
    fn find_end(&mut self, text: &[u8]) -> Option<usize> {
        while let Some(&byte) = text.get(self.scanned) {
            let at = self.scanned;
            self.scanned += 1;
            if self.in_string {
                // No string has a raw line end, so one that lacks its closing quote ends there.
                self.in_string = byte != b'"' && byte != b'\n';
                self.scanned += usize::from(byte == b'\\');
                continue;
            }
            match (byte, self.braces, self.brackets) {
                (b'}', 1, _) if text[0] == b'{' => return Some(at + 1),
                (b',' | b']' | b'\n', 0, 0) => return Some(at),
                // The next object begins, so this one lacks its closing brace.
                (b'{', 1, 0) if !self.follows_colon => return Some(at),
                (b'{', ..) => self.braces += 1,
                (b'}', ..) => self.braces = self.braces.saturating_sub(1),
                (b'[', ..) => self.brackets += 1,
                (b']', ..) => self.brackets = self.brackets.saturating_sub(1),
                (b'"', ..) => self.in_string = true,
                _ => {}
            }
            self.follows_colon = byte == b':' || self.follows_colon && byte.is_ascii_whitespace();
        }
        None
    }
}
