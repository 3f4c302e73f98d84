//! Splits a file into items, each of which gets one result: games, scripts or rows.

mod field;
mod format;
mod json;
mod pieces;
mod row;
mod stdin;
mod table;
mod value;

use std::borrow::Cow;
use std::io::{self, Cursor, Read};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{BATCH_WEIGHT, Entry, EntryError, Scorer};
use crate::parallel;
use crate::script::{self, GameReader, Lines, Pause, Position, ReadError};
use format::Format;
use pieces::{Boundary, LineEnds};
use row::Row;
pub use row::RowReader;
use table::Header;
pub use value::Value;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

/// The field that holds a language model's reply.
pub const REPLY: &str = "reply";

/// What the rows of a file are read for.
#[derive(Clone, Copy, PartialEq)]
enum Answers {
    Moves,
    Replies,
}

/// Where a result came from, and what its row had beside the game.
pub struct Origin<'a> {
    pub file: &'a Path,
    /// The game's place in its file, from 1.
    pub game: u64,
    /// Only for rows, and for a file with a script on each line.
    pub line: Option<u64>,
    pub id: Option<Value<'a>>,
    pub extra: Vec<(Cow<'a, str>, Value<'a>)>,
}

/// One game, script or row. All but games are left for the scoring threads to parse.
pub struct Item {
    source: Arc<Source>,
    game: u64,
    content: Content,
}

struct Source {
    path: PathBuf,
    /// Set for a table, whose rows would otherwise be JSON.
    header: Option<Header>,
    has_rows: bool,
    answers: Answers,
}

enum Content {
    Entry(Entry<'static>),
    Row(Position, Vec<u8>),
    ScriptLine(Position, Vec<u8>),
}

/// `None` stands for a [`Pause`].
type Contents = Box<dyn Iterator<Item = Option<Content>> + Send>;

impl From<ReadError> for Content {
    fn from(error: ReadError) -> Self {
        Self::Entry(Entry::Read(Err(error.into())))
    }
}

impl Item {
    /// Parses it. An item can be read only once.
    pub fn read(&mut self, reader: &mut RowReader) -> (Origin<'_>, Entry<'static>) {
        let Self { source, game, content } = self;
        let origin =
            Origin { file: &source.path, game: *game, line: None, id: None, extra: vec![] };
        match content {
            Content::Entry(entry) => (origin, std::mem::replace(entry, Entry::Text(b"".into()))),
            Content::Row(start, text) => {
                let mut row = source.row(*start, text, reader);
                let read = reader.playable(&mut row).map_err(EntryError::Other);
                let (id, extra) = row.into_labels();
                (Origin { line: Some(start.line), id, extra, ..origin }, Entry::Read(read))
            }
            Content::ScriptLine(start, text) => {
                let script = script::parse_line(*start, text, reader.scorer.notation);
                let read = script.map(Into::into).map_err(Into::into);
                (Origin { line: Some(start.line), ..origin }, Entry::Read(read))
            }
        }
    }

    /// For the items of [`reply_items`]: all fields of the row as extra ones, and what is wrong with it.
    pub fn fields(&self, reader: &mut RowReader) -> (Origin<'_>, Option<String>) {
        let Self { source, game, content } = self;
        let origin =
            Origin { file: &source.path, game: *game, line: None, id: None, extra: vec![] };
        match content {
            Content::Row(start, text) => {
                let (id, extra, problem) = source.row(*start, text, reader).into_fields();
                (Origin { line: Some(start.line), id, extra, ..origin }, problem)
            }
            Content::Entry(Entry::Read(Err(error))) => (origin, Some(error.to_string())),
            _ => unreachable!("a file of replies has only rows"),
        }
    }

    /// Whether its file is made of rows, which may have extra fields.
    pub fn is_among_rows(&self) -> bool {
        self.source.has_rows
    }

    /// The names of the fields that will come back in its result, and its table's extra columns.
    pub fn extra_names(&self, reader: &mut RowReader) -> impl Iterator<Item = Cow<'_, str>> {
        let own = match &self.content {
            Content::Row(start, text) => self.source.row(*start, text, reader).into_labels().1,
            _ => Vec::new(),
        };
        let columns = self.source.header.iter().flat_map(Header::extra_names);
        columns.map(Cow::from).chain(own.into_iter().map(|(name, _)| name))
    }

    fn weight(&self) -> usize {
        match &self.content {
            Content::Entry(entry) => entry.weight(),
            Content::Row(_, text) | Content::ScriptLine(_, text) => {
                Entry::Text(text.into()).weight()
            }
        }
    }
}

impl Source {
    fn row<'a>(&'a self, start: Position, text: &'a [u8], reader: &mut RowReader) -> Row<'a> {
        let mut row = Row::new(start.line);
        match &self.header {
            Some(header) => header.fill(&mut row, text),
            None => {
                let names = (self.answers == Answers::Moves).then_some(&mut reader.names);
                json::fill(&mut row, start, text, names);
            }
        }
        if self.answers == Answers::Moves {
            row.set_aside_unused();
        }
        row
    }
}

/// A file's name as messages show it.
pub fn name(path: &Path) -> String {
    if path == Path::new(STDIN) {
        "stdin".into()
    } else {
        script::printable(&path.to_string_lossy())
    }
}

/// The items of a file, of which there is at least one. `None` comes before a wait for more of
/// standard input, so that what came so far can be scored meanwhile.
pub fn items(
    path: PathBuf,
    saved: io::Result<Box<dyn Read + Send>>,
    scorer: &Scorer,
) -> impl Iterator<Item = Option<Item>> + Send + use<> {
    read(Source { path, header: None, has_rows: false, answers: Answers::Moves }, saved, scorer)
}

/// The same for a file whose rows each have a [`REPLY`].
pub fn reply_items(
    path: PathBuf,
    saved: io::Result<Box<dyn Read + Send>>,
) -> impl Iterator<Item = Option<Item>> + Send {
    let source = Source { path, header: None, has_rows: true, answers: Answers::Replies };
    read(source, saved, &Scorer::default())
}

fn read(
    mut source: Source,
    saved: io::Result<Box<dyn Read + Send>>,
    scorer: &Scorer,
) -> impl Iterator<Item = Option<Item>> + Send + use<> {
    let contents = saved.map_err(ReadError::Io).and_then(|saved| open(&mut source, saved, scorer));
    let mut contents = contents.unwrap_or_else(|error| Box::new(iter::once(Some(error.into()))));
    let (source, mut game) = (Arc::new(source), 0);
    iter::from_fn(move || {
        let things = if source.has_rows { "rows" } else { "scripts" };
        let nothing = || io::Error::other(format!("the file has no {things} to score"));
        let next = contents.next();
        let next = next.or_else(|| (game == 0).then(|| Some(ReadError::Io(nothing()).into())))?;
        game += u64::from(next.is_some());
        Some(next.map(|content| Item { source: source.clone(), game, content }))
    })
}

/// Groups items into a few milliseconds of work.
pub fn batches(
    items: impl Iterator<Item = Option<Item>> + Send,
) -> impl Iterator<Item = Vec<Item>> + Send {
    parallel::batches(items, BATCH_WEIGHT, Item::weight)
}

fn open(
    source: &mut Source,
    saved: impl Read + Send + 'static,
    scorer: &Scorer,
) -> Result<Contents, ReadError> {
    let mut rest = script::decoded(saved);
    let (head, ended, format) = format::read_head(&mut rest, source, scorer)?;
    // A terminal that has had its Ctrl-D must not be read again.
    let rest = rest.take(if ended { 0 } else { u64::MAX });
    source.has_rows = !matches!(format, Format::Text);
    if !source.has_rows && scorer.board.is_some() && scorer.lines != Some(Lines::Each) {
        let script = script::read_decoded(Cursor::new(head).chain(rest))?;
        return Ok(Box::new(iter::once(Some(Content::Entry(Entry::Text(script.into()))))));
    }
    let is_stdin = source.path == Path::new(STDIN);
    let rest: Box<dyn Read + Send> =
        if is_stdin { Box::new(stdin::Pausing::new(rest)) } else { Box::new(rest) };
    let body = if let Format::Table { body, .. } = format { body } else { 0 };
    let (start, text) = (Position::START.after(&head[..body]), Cursor::new(head[body..].to_vec()));
    let text = text.chain(rest);
    Ok(match format {
        Format::JsonLines => rows(text, start, LineEnds::skipping(json::is_skipped)),
        Format::JsonArray => rows(text, start, json::ElementEnds::default()),
        Format::Table { header, .. } => {
            rows(text, start, source.header.insert(header).record_ends())
        }
        Format::Text if scorer.board.is_some() => {
            Box::new(rows(text, start, LineEnds::skipping(|_| false)).flat_map(script_lines))
        }
        Format::Text => Box::new(GameReader::new(text, scorer.notation).map(|game| match game {
            Err(ReadError::Io(error)) if Pause::is(&error) => None,
            game => Some(Content::Entry(game.into())),
        })),
    })
}

fn rows(
    text: impl Read + Send + 'static,
    start: Position,
    boundary: impl Boundary + Send + 'static,
) -> Contents {
    Box::new(pieces::split(text, start, boundary).map(|piece| match piece {
        Ok((start, text)) => Some(Content::Row(start, text)),
        Err(ReadError::Io(error)) if Pause::is(&error) => None,
        Err(error) => Some(error.into()),
    }))
}

/// The scripts on one line of a file: none for a comment, and several for unusual line ends.
fn script_lines(content: Option<Content>) -> Vec<Option<Content>> {
    let Some(Content::Row(Position { line, .. }, text)) = content else { return vec![content] };
    let script = |(start, text): (Position, &[u8])| {
        Some(Content::ScriptLine(Position { line, ..start }, text.into()))
    };
    script::script_lines(&text).map(script).collect()
}
