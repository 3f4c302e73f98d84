use std::fmt;

use super::excerpt;

/// A place in a text. Lines and columns start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };

    /// The place just past `text`, if it starts here.
    pub(crate) fn after(self, text: &[u8]) -> Self {
        let characters =
            |text: &[u8]| text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u64;
        match memchr::memrchr2(b'\n', b'\r', text) {
            None => Self { line: self.line, column: self.column + characters(text) },
            Some(last) => Self {
                line: self.line + line_ends(text) as u64,
                column: 1 + characters(&text[last + 1..]),
            },
        }
    }
}

/// Counts LF, CRLF and lone CR.
fn line_ends(text: &[u8]) -> usize {
    let lone_returns =
        memchr::memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    memchr::memchr_iter(b'\n', text).count() + lone_returns.count()
}

/// Text that is not a game, a board or a script.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ParseError {
    pub position: Position,
    /// The offending text, shortened and safe to print. Empty at the end of the input.
    pub found: String,
    pub expected: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: found ", self.position.line, self.position.column)?;
        match self.found.as_str() {
            "" => write!(f, "the end of the input")?,
            found => write!(f, "`{found}`")?,
        }
        write!(f, ", expected {}", self.expected)
    }
}

/// A [`ParseError`] whose line and column are not worked out yet, since that costs a pass.
#[derive(Debug)]
pub(super) struct Fault {
    pub start: usize,
    pub end: usize,
    pub expected: String,
}

impl Fault {
    /// `origin` is the position of the first byte of `text`.
    pub fn locate(self, text: &[u8], origin: Position) -> ParseError {
        let found = excerpt(&text[self.start..self.end]);
        let mut expected = self.expected;
        if found.contains(char::REPLACEMENT_CHARACTER) || found.contains("\\0") {
            expected += "; text must be UTF-8, or UTF-16 with a byte order mark";
        }
        ParseError { position: origin.after(&text[..self.start]), found, expected }
    }
}
