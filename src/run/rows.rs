//! One row an episode, as text.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{Keep, Part, Plan, Record};
use crate::game::Ending;
use crate::script::Notation;

const IN_MEMORY: &str = "writing to memory cannot fail";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum RowFormat {
    Csv,
    /// JSON Lines
    Json,
}

#[derive(Serialize)]
struct Row {
    episode: u64,
    seed: u64,
    level: u64,
    steps: u64,
    apples: u32,
    ending: Ending,
    reward: f64,
}

/// A row that `score` and `replay` can read.
#[derive(Serialize)]
struct WithMoves<'a> {
    #[serde(flatten)]
    row: Row,
    settings: &'a RawValue,
    script: Option<&'a str>,
    moves: Notation,
}

impl RowFormat {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Self::Csv),
            "jsonl" | "ndjson" | "json" => Some(Self::Json),
            _ => None,
        }
    }

    pub fn header(self, keep: Keep) -> String {
        let more = if keep == Keep::Moves { ",settings,script,moves" } else { "" };
        match self {
            Self::Csv => format!("episode,seed,level,steps,apples,ending,reward{more}\n"),
            Self::Json => String::new(),
        }
    }

    /// The rows of a part, with its moves if it has them.
    #[expect(clippy::missing_panics_doc, reason = "it writes only to memory")]
    pub fn text(self, plan: &Plan, part: &Part) -> Vec<u8> {
        let rows = (part.first_episode..).zip(&part.records).map(
            |(episode, &Record { level, steps, apples, ending })| {
                let (crashed, cleared) = (ending.is_crash(), ending == Ending::Cleared);
                let reward =
                    plan.config.rewards.total(steps, apples.into(), crashed.into(), cleared.into());
                Row { episode, seed: plan.seed_of(episode), level, steps, apples, ending, reward }
            },
        );
        if part.scripts.is_empty() {
            return self.write(rows);
        }
        let (settings, moves) =
            (&*to_raw_value(&plan.config.json()).expect(IN_MEMORY), Notation::Absolute);
        let rows = rows.zip(part.scripts.iter().map(|text| (!text.is_empty()).then_some(&**text)));
        match self {
            Self::Csv => self.write(rows.map(|(row, script)| (row, settings.get(), script, moves))),
            Self::Json => {
                self.write(rows.map(|(row, script)| WithMoves { row, settings, script, moves }))
            }
        }
    }

    fn write(self, rows: impl Iterator<Item = impl Serialize>) -> Vec<u8> {
        let mut text = Vec::with_capacity(64 * rows.size_hint().0);
        match self {
            Self::Csv => {
                let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(&mut text);
                rows.for_each(|row| table.serialize(row).expect(IN_MEMORY));
            }
            Self::Json => rows.for_each(|row| {
                serde_json::to_writer(&mut text, &row).expect(IN_MEMORY);
                text.push(b'\n');
            }),
        }
        text
    }
}
