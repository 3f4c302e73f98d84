//! Turns the paths on the command line into a stream of things to score.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::value::RawValue;
use walkdir::WalkDir;

use super::json_line;
use crate::cli::input;
use crate::script::{self, Entry, EntryError, GameReader, ReadError, Scorer, TEXT_MAX_BYTES};

/// Enough to get past blank lines and comments to the first word of a file.
const HEAD_BYTES: u64 = 4096;
const JSON_BUFFER_BYTES: usize = 64 << 10;

/// Where a result came from.
pub struct Origin {
    pub file: Arc<Path>,
    /// The game's place in its file, from 1.
    pub game: u64,
    /// Only for JSON Lines.
    pub line: Option<u64>,
    pub id: Option<Box<RawValue>>,
}

/// One game or script, and so one result.
pub struct Item {
    origin: Origin,
    content: Content,
}

enum Content {
    Entry(Entry<'static>),
    /// Left for the scoring threads to parse.
    JsonLine(u64, Vec<u8>),
}

type Contents = Box<dyn Iterator<Item = Content> + Send>;

impl Item {
    pub fn weight(&self, scorer: &Scorer) -> usize {
        match &self.content {
            Content::Entry(entry) => scorer.weight(entry),
            Content::JsonLine(_, text) => scorer.weight(&Entry::Text(text.into())),
        }
    }

    pub fn read(self, scorer: &Scorer) -> (Origin, Entry<'static>) {
        match self.content {
            Content::Entry(entry) => (self.origin, entry),
            Content::JsonLine(line, text) => {
                let (id, read) = json_line::parse(line, &text, scorer);
                (Origin { line: Some(line), id, ..self.origin }, Entry::Read(read))
            }
        }
    }
}

/// `board` is the shared board's file, which a folder of scripts may hold too.
pub fn items<'a>(
    paths: &'a [PathBuf],
    board: Option<&'a Path>,
    scorer: &'a Scorer,
) -> impl Iterator<Item = Item> + Send {
    paths.iter().flat_map(move |path| files(path, board)).flat_map(move |(path, found)| {
        let contents = found.and_then(|()| contents(&path, scorer));
        let contents = contents.unwrap_or_else(|error| Box::new(iter::once(failed(error))));
        let file: Arc<Path> = path.into();
        contents.zip(1..).map(move |(content, game)| Item {
            origin: Origin { file: file.clone(), game, line: None, id: None },
            content,
        })
    })
}

fn failed(error: ReadError) -> Content {
    Content::Entry(Entry::Read(Err(EntryError::from(error))))
}

type Found = (PathBuf, Result<(), ReadError>);

/// The path itself or, for a folder, the files below it in order of name, without hidden ones.
fn files(path: &Path, board: Option<&Path>) -> Box<dyn Iterator<Item = Found> + Send> {
    if path == Path::new(input::STDIN) || !path.is_dir() {
        return Box::new(iter::once((path.into(), Ok(()))));
    }
    let (folder, board) = (path.to_owned(), board.and_then(|board| board.canonicalize().ok()));
    let is_board = move |file: &Path| {
        board.as_ref().is_some_and(|board| {
            board.file_name() == file.file_name()
                && file.canonicalize().is_ok_and(|file| file == *board)
        })
    };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().min_depth(1).into_iter();
    let shown = walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files = shown
        .filter_map(move |entry| match entry {
            Ok(entry) if !entry.file_type().is_file() || is_board(entry.path()) => None,
            Ok(entry) => Some((entry.into_path(), Ok(()))),
            Err(error) => {
                let path = error.path().unwrap_or(&folder).into();
                let cause = error
                    .into_io_error()
                    .unwrap_or_else(|| io::Error::other("a link leads back to its own folder"));
                Some((path, Err(cause.into())))
            }
        })
        .peekable();
    if files.peek().is_none() {
        return Box::new(iter::once((
            path.into(),
            Err(io::Error::other("the folder has no files to score").into()),
        )));
    }
    Box::new(files)
}

fn contents(path: &Path, scorer: &Scorer) -> Result<Contents, ReadError> {
    let mut rest = script::decoded(input::open(path)?);
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    let head_bytes = rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)? as u64;
    let is_json = is_json_lines(path, &head);
    // A terminal that has had its Ctrl-D must not be read again.
    let text =
        Cursor::new(head).chain(rest.take(if head_bytes < HEAD_BYTES { 0 } else { u64::MAX }));
    Ok(match (is_json, &scorer.board) {
        (true, _) => {
            let mut lines = json_lines(BufReader::with_capacity(JSON_BUFFER_BYTES, text));
            let first = lines
                .next()
                .ok_or_else(|| io::Error::other("the file has no JSON lines to score"))?;
            Box::new(iter::once(first).chain(lines))
        }
        (false, None) => {
            Box::new(GameReader::new(text, scorer.notation).map(|game| Content::Entry(game.into())))
        }
        (false, Some(_)) => {
            Box::new(iter::once(Content::Entry(Entry::Text(script::read_decoded(text)?.into()))))
        }
    })
}

/// The name and the second line count too, so that a bad first line does not lose the others.
fn is_json_lines(path: &Path, head: &[u8]) -> bool {
    let lines = head.split(|&byte| byte == b'\n').filter(|line| !is_skipped(line));
    path.extension().is_some_and(|ending| ending == "jsonl" || ending == "ndjson")
        || lines.take(2).any(|line| line.trim_ascii_start().starts_with(b"{"))
}

fn is_skipped(line: &[u8]) -> bool {
    match line.trim_ascii_start() {
        [b'{', ..] => false,
        line => matches!(json_line::trimmed(line).trim_ascii_start(), [] | [b'#', ..]),
    }
}

fn json_lines(mut text: impl BufRead) -> impl Iterator<Item = Content> {
    let (mut number, mut broken) = (0, false);
    iter::from_fn(move || {
        while !broken {
            let mut line = Vec::new();
            let error =
                match text.by_ref().take(TEXT_MAX_BYTES as u64 + 1).read_until(b'\n', &mut line) {
                    Ok(0) => return None,
                    Ok(bytes) if bytes > TEXT_MAX_BYTES => ReadError::TooLong,
                    Err(error) => error.into(),
                    Ok(_) => {
                        number += 1;
                        if is_skipped(&line) {
                            continue;
                        }
                        return Some(Content::JsonLine(number, line));
                    }
                };
            broken = true;
            return Some(failed(error));
        }
        None
    })
}
