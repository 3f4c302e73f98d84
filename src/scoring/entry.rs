//! Scores a mixed list of texts, games and scripts.

use std::borrow::Cow;
use std::io::Cursor;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Level;
use crate::game::{Layout, LayoutError};
use crate::parallel;
use crate::script::{
    Game, GameReader, Lines, Notation, ParseError, ReadError, Referee, Score, Script, ScriptError,
    parse_scripts,
};

/// About two milliseconds of work, in the units of [`Entry::weight`].
pub const BATCH_WEIGHT: usize = 64 << 10;
/// A longer text is split into games as it is read, so that they spread over the threads.
const WHOLE_TEXT_MAX_BYTES: usize = 16 << 10;

/// Why an entry has no score.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EntryError {
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error(transparent)]
    Script(#[from] ScriptError),
    #[error("{0}")]
    Other(String),
}

impl From<ReadError> for EntryError {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Parse(error) => Self::Parse(error),
            other => Self::Other(other.to_string()),
        }
    }
}

/// Something to score, read or not yet.
#[derive(Clone, Debug)]
pub enum Entry<'a> {
    /// UTF-8: any number of games or, with a shared board, scripts.
    Text(Cow<'a, [u8]>),
    /// A script for the shared board, as one action a step.
    Actions(Cow<'a, [u8]>),
    Read(Result<Playable, EntryError>),
}

/// A script, and what it is played on.
#[derive(Clone, Debug, PartialEq)]
pub struct Playable {
    pub start: Start,
    pub script: Script,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    /// The board of the [`Scorer`].
    Shared,
    Board(Layout),
    Level(Level),
}

impl From<Game> for Playable {
    fn from(game: Game) -> Self {
        Self { start: Start::Board(game.layout), script: game.script }
    }
}

impl From<Script> for Playable {
    fn from(script: Script) -> Self {
        Self { start: Start::Shared, script }
    }
}

impl From<Result<Game, ReadError>> for Entry<'_> {
    fn from(game: Result<Game, ReadError>) -> Self {
        Self::Read(playable(game))
    }
}

fn playable(
    read: Result<impl Into<Playable>, impl Into<EntryError>>,
) -> Result<Playable, EntryError> {
    read.map(Into::into).map_err(Into::into)
}

impl Entry<'_> {
    /// A rough measure of the memory that it takes, and of the time to score it.
    pub fn weight(&self) -> usize {
        16 + match self {
            Self::Text(bytes) | Self::Actions(bytes) => bytes.len() / 4,
            Self::Read(Ok(Playable { start, script })) => {
                let apples = match start {
                    Start::Shared => 0,
                    Start::Board(layout) => layout.apples().len(),
                    Start::Level(level) => level.config.apples.count() as usize,
                };
                apples + script.turns().len()
            }
            Self::Read(Err(_)) => 0,
        }
    }
}

/// The index of an entry, and the score of one of its games or why it has none.
pub type Verdict<T = Score> = (usize, Result<T, EntryError>);

/// What the entries of one job share.
#[derive(Clone, Debug, Default)]
pub struct Scorer {
    pub board: Option<Layout>,
    pub notation: Notation,
    /// How a text beside the shared board is split into scripts.
    pub lines: Option<Lines>,
}

impl Scorer {
    /// Scores the entries on this thread. Each gets at least one verdict.
    pub fn score_batch<'a>(&self, entries: impl IntoIterator<Item = Entry<'a>>) -> Vec<Verdict> {
        let entries = entries.into_iter().enumerate();
        let mut verdicts = Vec::with_capacity(entries.size_hint().0);
        let boardless = || EntryError::Other("a script needs a board, and none was given".into());
        Referee::with(self.board.as_ref(), |referee| {
            let mut score = |Playable { start, script }| match start {
                Start::Shared => referee.score(None, &script).ok_or_else(boardless),
                Start::Board(layout) => referee.score(Some(&layout), &script).ok_or_else(boardless),
                Start::Level(level) => Ok(level.score(&script)),
            };
            for (index, entry) in entries {
                self.read(entry, |read| verdicts.push((index, read.and_then(&mut score))));
            }
        });
        verdicts
    }

    pub(crate) fn read(&self, entry: Entry, mut each: impl FnMut(Result<Playable, EntryError>)) {
        match entry {
            Entry::Text(text) if self.board.is_none() => {
                GameReader::new(&*text, self.notation).for_each(|game| each(playable(game)));
            }
            Entry::Text(text) => {
                parse_scripts(&text, self.notation, self.lines).map(playable).for_each(each);
            }
            Entry::Actions(actions) => {
                each(playable(Script::from_actions(&actions, self.notation)))
            }
            Entry::Read(read) => each(read),
        }
    }

    /// Gives `sink` the verdicts, in order and in batches, until it fails. A batch may be empty.
    /// `judge` is [`Self::score_batch`], or its counterpart on a server.
    ///
    /// # Errors
    /// The first error of `judge` or `sink`. A bad entry is a verdict, and no error.
    pub fn score_all<'a, T: Send, E: Send>(
        &self,
        threads: usize,
        entries: impl Iterator<Item = Entry<'a>> + Send,
        judge: impl Fn(Vec<Entry>) -> Result<Vec<(usize, T)>, E> + Sync,
        mut sink: impl FnMut(Vec<(usize, T)>) -> Result<(), E>,
    ) -> Result<(), E> {
        let split = entries.enumerate().flat_map(|(index, entry)| {
            let (games, whole) = match entry {
                Entry::Text(text) if self.board.is_none() && text.len() > WHOLE_TEXT_MAX_BYTES => {
                    (Some(Box::new(GameReader::new(Cursor::new(text), self.notation))), None)
                }
                entry => (None, Some(entry)),
            };
            games
                .into_iter()
                .flatten()
                .map(Entry::from)
                .chain(whole)
                .map(move |entry| Some((index, entry)))
        });
        let work = |batch: Vec<(usize, Entry)>| -> Result<Vec<(usize, T)>, E> {
            let (indices, entries): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
            Ok(judge(entries)?
                .into_iter()
                .map(|(index, result)| (indices[index], result))
                .collect())
        };
        let mut batches =
            parallel::batches(split, BATCH_WEIGHT, |(_, entry)| entry.weight()).peekable();
        let first = batches.next().unwrap_or_default();
        if batches.peek().is_none() {
            return sink(work(first)?);
        }
        // A failure can take long, as when a server is lost, so no thread starts on another.
        let failed = AtomicBool::new(false);
        let batches = std::iter::once(first).chain(batches).take_while(|_| !failed.load(Relaxed));
        let work = |batch| work(batch).inspect_err(|_| failed.store(true, Relaxed));
        parallel::map_in_order(threads, batches, work, |done| {
            sink(done.transpose()?.unwrap_or_default())
        })
    }
}
