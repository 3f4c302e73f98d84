//! The messages of `ScoreService`.

use super::enums::WireEnum;
use super::packed;
use super::proto::level_game::Moves;
use super::proto::{self, entry::Content, result::Outcome, score_request::SharedBoard};
use crate::env::{Config, Error, Levels};
use crate::game::{Ending, Layout};
use crate::run::Endings;
use crate::scoring::output::Summary;
use crate::scoring::{Entry, EntryError, Level, Playable, Regret, Scored, Scorer, Start};
use crate::script::{self, Lines, Notation, Score, Script};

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

impl From<&Script> for proto::Script {
    fn from(script: &Script) -> Self {
        let (times, turns) = script.turns().iter().map(|turn| (turn.after, turn.letter())).unzip();
        Self { times, turns }
    }
}

impl proto::Level {
    pub(super) fn checked(&self, is_episode: bool) -> Result<Level, Error> {
        let config = Config::new(&self.settings.clone().unwrap_or_default().try_into()?)?.into();
        Ok(Level { config, number: Levels::check("the level's number", self.number)?, is_episode })
    }
}

impl TryFrom<Entry<'_>> for proto::Entry {
    type Error = EntryError;

    fn try_from(entry: Entry) -> Result<Self, EntryError> {
        let content = match entry {
            Entry::Text(text) => Content::Text(String::from_utf8_lossy(&text).into()),
            Entry::Actions(actions) => Content::Actions(actions.into_owned().into()),
            Entry::Read(read) => {
                let Playable { start, script } = read?;
                match start {
                    Start::Shared => Content::Packed(packed::pack(None, &script).into()),
                    Start::Board(own) => Content::Packed(packed::pack(Some(&own), &script).into()),
                    Start::Level(Level { config, number, is_episode }) => {
                        let (settings, number) = (Some((&*config).into()), number as i64);
                        Content::LevelGame(Box::new(proto::LevelGame {
                            level: Some(proto::Level { settings, number }),
                            episode: is_episode,
                            moves: Some(Moves::Script((&script).into())),
                        }))
                    }
                }
            }
        };
        Ok(Self { content: Some(content) })
    }
}

impl proto::Entry {
    /// The most turns that reading it can give, and the most cells of a level that it can fill.
    #[cfg(feature = "server")]
    pub(crate) fn bounds(&self, notation: Notation) -> (usize, u64) {
        use crate::game::SIZE_MAX;
        let turns_of = |text| prost::Message::encoded_len(self) + notation.repeats_max(text);
        match &self.content {
            Some(
                Content::Script(script) | Content::Game(proto::Game { script: Some(script), .. }),
            ) => (script.times.len(), 0),
            Some(Content::Text(text)) => (turns_of(text), 0),
            Some(Content::LevelGame(game)) => {
                let settings = game.level.as_ref().and_then(|level| level.settings.as_ref());
                let size = settings.map_or(0, |settings| match settings.board {
                    Some(_) => SIZE_MAX.into(),
                    None => settings.size.unwrap_or(0).clamp(0, SIZE_MAX.into()) as u64,
                });
                let text = if let Some(Moves::Text(text)) = &game.moves { text } else { "" };
                (turns_of(text), size * size)
            }
            Some(Content::Game(_) | Content::Actions(_) | Content::Packed(_)) | None => {
                (turns_of(""), 0)
            }
        }
    }

    /// `notation` is that of its request.
    pub fn read(&self, notation: Notation) -> Entry<'_> {
        let game = |game: &proto::Game| {
            let board = game
                .board
                .as_ref()
                .ok_or_else(|| EntryError::Other("a game needs its board".into()))?;
            let script = game.script.as_ref().map(Script::try_from).transpose()?;
            Ok(Playable {
                start: Start::Board(board.try_into()?),
                script: script.unwrap_or_default(),
            })
        };
        let level_game = |game: &proto::LevelGame| {
            let level =
                game.level.as_ref().unwrap_or(&proto::Level::default()).checked(game.episode);
            let script = match &game.moves {
                Some(Moves::Script(script)) => script.try_into()?,
                Some(Moves::Text(text)) => script::parse_script(text.as_bytes(), notation)?,
                None => Script::default(),
            };
            let level = level.map_err(|error| EntryError::Other(error.to_string()))?;
            Ok(Playable { start: Start::Level(level), script })
        };
        match &self.content {
            Some(Content::Text(text)) => Entry::Text(text.as_bytes().into()),
            Some(Content::Actions(actions)) => Entry::Actions(actions[..].into()),
            Some(Content::Packed(bytes)) => Entry::Read(packed::unpack(bytes)),
            Some(Content::Game(message)) => Entry::Read(game(message)),
            Some(Content::LevelGame(message)) => Entry::Read(level_game(message)),
            Some(Content::Script(script)) => {
                Entry::Read(Script::try_from(script).map(Playable::from))
            }
            None => Entry::Read(Err(EntryError::Other(
                "an entry needs one of text, game, script, actions, packed and level_game".into(),
            ))),
        }
    }
}

impl proto::ScoreRequest {
    pub fn new(scorer: &Scorer, entries: Vec<proto::Entry>) -> Self {
        let shared_board = scorer.board.as_ref().map(|layout| SharedBoard::Board(layout.into()));
        let lines = scorer.lines.map_or(0, WireEnum::number);
        Self { entries, shared_board, moves: scorer.notation.number(), lines, ..Self::default() }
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
    pub fn new(entry: usize, result: Result<Scored, EntryError>) -> Self {
        let regret = result.as_ref().ok().and_then(|scored| scored.regret);
        let regret = regret.map(|Regret { shortest, proved, regret, .. }| proto::Regret {
            shortest,
            proved,
            regret,
        });
        let outcome = match result.map(|scored| scored.score) {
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
        Self { entry: entry as u32, outcome: Some(outcome), regret }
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

impl From<Summary> for proto::ScoreSummary {
    fn from(summary: Summary) -> Self {
        let Summary { games, errors, cleared, mean_seconds, mean_apples, endings, regret } =
            summary;
        let (regret, Endings { running, wall, body, timeout, .. }) =
            (regret.unwrap_or_default(), endings);
        Self {
            games,
            errors,
            cleared,
            endings: vec![running, wall, body, endings.cleared, timeout],
            mean_seconds,
            mean_apples,
            regret_games: regret.regret_games,
            optimal: regret.optimal,
            unproved: regret.unproved,
            mean_regret: regret.mean_regret,
            regret_ci95: regret.regret_ci95,
        }
    }
}
