//! Turns the paths on the command line into a stream of things to score.

use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::value::RawValue;

use super::contents::{Content, contents};
use super::files::files;
use super::json_line;
use crate::script::{self, Entry, Scorer};

/// Where a result came from.
pub struct Origin {
    pub file: Arc<Path>,
    /// The game's place in its file, from 1.
    pub game: u64,
    /// Only for a file with a game or a script on each line.
    pub line: Option<u64>,
    pub id: Option<Box<RawValue>>,
}

/// One game or script, and so one result.
pub struct Item {
    origin: Origin,
    content: Content,
}

impl Item {
    pub fn weight(&self) -> usize {
        match &self.content {
            Content::Entry(entry) => entry.weight(),
            Content::JsonLine(_, text) | Content::ScriptLine(_, text) => {
                Entry::Text(text.into()).weight()
            }
        }
    }

    pub fn read(self, scorer: &Scorer) -> (Origin, Entry<'static>) {
        match self.content {
            Content::Entry(entry) => (self.origin, entry),
            Content::JsonLine(line, text) => {
                let (id, read) = json_line::parse(line, &text, scorer);
                (Origin { line: Some(line), id, ..self.origin }, Entry::Read(read))
            }
            Content::ScriptLine(start, text) => {
                let script = script::parse_line(start, &text, scorer.notation);
                let read = script.map(Into::into).map_err(Into::into);
                (Origin { line: Some(start.line), ..self.origin }, Entry::Read(read))
            }
        }
    }
}

/// `board` is the shared board's file, which a folder of scripts may hold too. `None` comes
/// before a wait for more input, so that what came so far can be scored meanwhile.
pub fn items<'a>(
    paths: &'a [PathBuf],
    board: Option<&'a Path>,
    scorer: &'a Scorer,
) -> impl Iterator<Item = Option<Item>> + Send {
    paths.iter().flat_map(move |path| files(path, board)).flat_map(move |(path, found)| {
        let contents = found.and_then(|()| contents(&path, scorer));
        let contents = contents.unwrap_or_else(|error| Box::new(iter::once(Some(error.into()))));
        let (file, mut game): (Arc<Path>, _) = (path.into(), 0);
        contents.map(move |content| {
            let content = content?;
            game += 1;
            Some(Item {
                origin: Origin { file: file.clone(), game, line: None, id: None },
                content,
            })
        })
    })
}
