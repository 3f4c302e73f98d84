//! One row an episode, as text.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Plan, Record};
use crate::game::Ending;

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

impl RowFormat {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Self::Csv),
            "jsonl" | "ndjson" | "json" => Some(Self::Json),
            _ => None,
        }
    }

    pub fn header(self) -> &'static str {
        match self {
            Self::Csv => "episode,seed,level,steps,apples,ending,reward\n",
            Self::Json => "",
        }
    }

    #[expect(clippy::missing_panics_doc, reason = "it writes only to memory")]
    pub fn text(self, plan: &Plan, first_episode: u64, records: &[Record]) -> Vec<u8> {
        const IN_MEMORY: &str = "writing to memory cannot fail";
        let rows = (first_episode..).zip(records).map(
            |(episode, &Record { level, steps, apples, ending })| {
                let (crashed, cleared) = (ending.is_crash(), ending == Ending::Cleared);
                let reward =
                    plan.config.rewards.total(steps, apples.into(), crashed.into(), cleared.into());
                Row { episode, seed: plan.seed_of(episode), level, steps, apples, ending, reward }
            },
        );
        let mut text = Vec::with_capacity(64 * records.len());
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
