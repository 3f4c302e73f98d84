//! The messages of `ScoreService`.

use super::enums::WireEnum;
use super::packed;
use super::proto::{self, entry::Content, result::Outcome, score_request::SharedBoard};
use crate::env::Error;
use crate::game::{Ending, Layout};
use crate::script::{self, Entry, EntryError, Lines, Notation, Playable, Score, Scorer, Script};

impl From<&Layout> for proto::Board {
    fn from(layout: &Layout) -> Self {
        let apples = layout.apples().iter().flat_map(|cell| [cell.row, cell.column].map(i32::from));
        Self { size: layout.size().into(), apples: apples.collect() }
    }
}

impl TryFrom<&proto::Board> for Layout {
    type Error = EntryError;

    fn try_from(board: &proto::Board) -> Result<Self, EntryError> {
        let (cells, []) = board.apples.as_chunks() else {
            return Err(EntryError::Other(
                "apples must hold a row and a column for each apple".into(),
            ));
        };
        Ok(Self::new(
            board.size.into(),
            cells.iter().map(|&[row, column]| (row.into(), column.into())),
        )?)
    }
}

impl TryFrom<&proto::Script> for Script {
    type Error = EntryError;

    fn try_from(script: &proto::Script) -> Result<Self, EntryError> {
        let refusal =
            || EntryError::Other("turns must have one letter, L, D or R, for each of times".into());
        if script.times.len() != script.turns.len() {
            return Err(refusal());
        }
        let mut checked = Self::with_capacity(script.times.len());
        for (&time, letter) in script.times.iter().zip(script.turns.bytes()) {
            checked.push(time.into(), script::turn_of_letter(letter).ok_or_else(refusal)?)?;
        }
        Ok(checked)
    }
}

impl TryFrom<Entry<'_>> for proto::Entry {
    type Error = EntryError;

    fn try_from(entry: Entry) -> Result<Self, EntryError> {
        let content = match entry {
            Entry::Text(text) => Content::Text(String::from_utf8_lossy(&text).into()),
            Entry::Actions(actions) => Content::Actions(actions.into_owned().into()),
            Entry::Read(read) => Content::Packed(packed::pack(&read?).into()),
        };
        Ok(Self { content: Some(content) })
    }
}

impl<'a> From<&'a proto::Entry> for Entry<'a> {
    fn from(entry: &'a proto::Entry) -> Self {
        let game = |game: &proto::Game| {
            let board = game
                .board
                .as_ref()
                .ok_or_else(|| EntryError::Other("a game needs its board".into()))?;
            let script = game.script.as_ref().map(Script::try_from).transpose()?;
            Ok(Playable { layout: Some(board.try_into()?), script: script.unwrap_or_default() })
        };
        match &entry.content {
            Some(Content::Text(text)) => Self::Text(text.as_bytes().into()),
            Some(Content::Actions(actions)) => Self::Actions(actions[..].into()),
            Some(Content::Packed(bytes)) => Self::Read(packed::unpack(bytes)),
            Some(Content::Game(message)) => Self::Read(game(message)),
            Some(Content::Script(script)) => {
                Self::Read(Script::try_from(script).map(Playable::from))
            }
            None => Self::Read(Err(EntryError::Other(
                "an entry needs one of text, game, script, actions and packed".into(),
            ))),
        }
    }
}

impl proto::ScoreRequest {
    pub fn new(scorer: &Scorer, entries: Vec<proto::Entry>) -> Self {
        let shared_board = scorer.board.as_ref().map(|layout| SharedBoard::Board(layout.into()));
        let lines = scorer.lines.map_or(0, WireEnum::number);
        Self { entries, shared_board, moves: scorer.notation.number(), lines }
    }
}

impl TryFrom<&proto::ScoreRequest> for Scorer {
    type Error = Error;

    fn try_from(request: &proto::ScoreRequest) -> Result<Self, Error> {
        let board = request.shared_board.as_ref().map(|board| match board {
            SharedBoard::Board(board) => Layout::try_from(board),
            SharedBoard::BoardText(text) => Ok(script::parse_board(text.as_bytes())?),
        });
        Ok(Self {
            board: board.transpose().map_err(|error| Error::Invalid(format!("board: {error}")))?,
            notation: Notation::from_number(request.moves)?.unwrap_or_default(),
            lines: Lines::from_number(request.lines)?,
        })
    }
}

impl proto::Result {
    pub fn new(entry: usize, result: Result<Score, EntryError>) -> Self {
        let outcome = match result {
            Ok(Score { seconds, ending, length, apples_eaten, cleared_at }) => {
                Outcome::Score(proto::Score {
                    seconds,
                    ending: ending as i32,
                    length,
                    apples_eaten,
                    cleared_at,
                })
            }
            Err(error) => Outcome::Error(error.to_string()),
        };
        Self { entry: entry as u32, outcome: Some(outcome) }
    }

    /// The score or the entry's error.
    ///
    /// # Errors
    /// [`Error::Incompatible`] if it has no outcome, or an unknown ending.
    pub fn unpack(self) -> Result<Result<Score, EntryError>, Error> {
        Ok(match self.outcome.ok_or(Error::Incompatible)? {
            Outcome::Score(proto::Score { seconds, ending, length, apples_eaten, cleared_at }) => {
                let ending = Ending::from_number(ending).ok_or(Error::Incompatible)?;
                Ok(Score { seconds, ending, length, apples_eaten, cleared_at })
            }
            Outcome::Error(message) => Err(EntryError::Other(script::printable(&message))),
        })
    }
}
