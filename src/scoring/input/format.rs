//! Tells the formats apart by the start of a file.

use std::io::{self, Read};

use super::table::Header;
use super::{Answers, Source, json};
use crate::scoring::Scorer;
use crate::script::{self, Position};

/// Enough to get past blank lines, comments and titles.
const HEAD_MAX_BYTES: usize = 64 << 10;
/// A header is looked for in this many lines that are not blank.
const TITLE_LINES_MAX: usize = 32;

/// Files that people take for tables, by their first bytes.
const FOREIGN: [(&[u8], &str); 4] = [
    (b"PK\x03\x04", "a workbook or a ZIP archive; save the sheet as CSV"),
    (b"\xD0\xCF\x11\xE0", "a workbook; save the sheet as CSV"),
    (b"PAR1", "Parquet, which only Python's score_rows reads; use CSV or JSON Lines"),
    (b"\x1F\x8B", "compressed; unpack it first"),
];

pub enum Format {
    /// Games in the judge's format or, beside a board, scripts.
    Text,
    JsonLines,
    /// Objects that may span lines.
    JsonArray,
    /// Its rows start at the offset `body`.
    Table {
        header: Header,
        body: usize,
    },
}

/// Reads only as much as shows the format, since a program on stdin may wait for an answer.
/// It also says whether the text ends there.
pub(super) fn read_head(
    text: &mut impl Read,
    source: &Source,
    scorer: &Scorer,
) -> io::Result<(Vec<u8>, bool, Format)> {
    let (mut head, mut chunk) = (Vec::new(), [0; 4096]);
    loop {
        let count = match text.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            count => count?,
        };
        head.extend(&chunk[..count]);
        let is_all = count == 0 || head.len() >= HEAD_MAX_BYTES;
        if let Some(format) = detect(&head, is_all, source, scorer).map_err(io::Error::other)? {
            return Ok((head, count == 0, format));
        }
    }
}

fn detect(
    head: &[u8],
    is_all: bool,
    source: &Source,
    scorer: &Scorer,
) -> Result<Option<Format>, String> {
    if let Some((_, kind)) = FOREIGN.iter().find(|(start, _)| head.starts_with(start)) {
        return Err(format!("the file is {kind}"));
    }
    let Source { path, answers, .. } = source;
    let is_named = |endings: [&str; 2]| {
        path.extension().is_some_and(|own| endings.iter().any(|end| own.eq_ignore_ascii_case(end)))
    };
    let in_brackets = head.trim_ascii_start().strip_prefix(b"[").map(<[u8]>::trim_ascii_start);
    if in_brackets.is_some_and(|inside| inside.starts_with(b"{")) {
        return Ok(Some(Format::JsonArray));
    }
    let lines = Vec::from_iter(telling_lines(head, is_all).take(TITLE_LINES_MAX));
    let is_object = |(_, line): &(usize, &[u8])| line.trim_ascii_start().starts_with(b"{");
    match lines.first() {
        Some((_, line)) if line.trim_ascii() == b"{" => return Ok(Some(Format::JsonArray)),
        Some(first) if is_object(first) => return Ok(Some(Format::JsonLines)),
        _ => {}
    }
    let is_game = |(_, line): &&(usize, &[u8])| is_of_a_game(line, scorer);
    let headers = lines.iter().take_while(|line| !is_object(line)).filter(|line| !is_game(line));
    let headers = headers.filter_map(|&(end, line)| Some((Header::guess(line)?, end, line)));
    // The first of the best, so that a title such as "Game" loses to the header below it.
    let best = headers.min_by_key(|(header, ..)| std::cmp::Reverse(header.rank()));
    let is_decided = is_all || lines.iter().filter(is_game).nth(1).is_some();
    if let Some((header, body, line)) =
        best.filter(|(header, ..)| header.has(*answers) || is_decided)
    {
        let number = Position::START.after(&head[..body - line.len()]).line;
        let header =
            header.checked(*answers).map_err(|problem| format!("line {number}: {problem}"))?;
        return Ok(Some(Format::Table { header, body }));
    }
    // The second line counts too, so that a bad first line does not lose the others.
    if lines.iter().take(2).any(is_object) || is_named(["jsonl", "ndjson"]) && in_brackets.is_none()
    {
        return Ok(Some(Format::JsonLines));
    }
    if !is_decided {
        return Ok(None);
    }
    if in_brackets.is_some() && scorer.board.is_none() {
        return Ok(Some(Format::JsonArray));
    }
    match lines.first() {
        None if *answers == Answers::Replies => Ok(Some(Format::JsonLines)),
        Some((_, line)) if *answers == Answers::Replies => Err(format!(
            "found `{}`, expected a JSON object, or a header that has a column `reply`",
            script::excerpt(line.trim_ascii())
        )),
        Some(first) if is_named(["csv", "tsv"]) && !is_game(&first) => Err(format!(
            "found `{}`, expected a header that has a column `script`, `turns` or `game`",
            script::excerpt(first.1.trim_ascii())
        )),
        _ => Ok(Some(Format::Text)),
    }
}

/// Each whole line that is not blank or a comment, with its line end and the offset after that.
fn telling_lines(head: &[u8], is_all: bool) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    let lines = std::iter::from_fn(move || {
        let found = memchr::memchr2(b'\n', b'\r', &head[start..]);
        let end = match found {
            Some(offset) => super::pieces::line_end(head, start + offset, is_all)?,
            None => (is_all && start < head.len()).then_some(head.len())?,
        };
        Some((end, &head[std::mem::replace(&mut start, end)..end]))
    });
    lines.filter(|(_, line)| match line {
        // A spreadsheet's column of row numbers.
        [b'#', b',' | b';' | b'\t', ..] => true,
        _ => !json::is_skipped(line) && !line.iter().all(|byte| b",; \t\r\n".contains(byte)),
    })
}

fn is_of_a_game(line: &[u8], scorer: &Scorer) -> bool {
    let is_plain = |byte: &u8| b"0123456789SLRUDslrud, \t\r\n".contains(byte);
    line.iter().take_while(|&&byte| byte != b'#').all(is_plain)
        || script::parse_script(line, scorer.notation).is_ok()
}
