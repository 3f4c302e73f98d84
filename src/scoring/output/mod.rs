//! Outcomes as plain scores, JSON Lines or CSV, and their summary.

mod columns;
mod spreadsheet;
mod summary;

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::input::{self, Origin, Value};
use super::{Outcome, Scored};
pub use columns::Columns;
pub use summary::{RegretSummary, Summary, Totals};

pub enum Format {
    Plain,
    Json,
    Csv(Columns),
}

#[derive(Serialize)]
struct JsonOutcome<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    file: Cow<'a, str>,
    game: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a Value<'a>>,
    #[serde(flatten)]
    scored: Option<&'a Scored>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty", serialize_with = "as_object")]
    extra: &'a [(Cow<'a, str>, Value<'a>)],
}

pub(crate) fn as_object<S: Serializer>(
    extra: &[(Cow<str>, Value)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(extra.iter().map(|(name, value)| (name, value)))
}

impl Format {
    /// One line for each outcome.
    #[expect(clippy::missing_panics_doc, reason = "it writes only to memory")]
    pub fn text(&self, outcomes: &[Outcome]) -> Vec<u8> {
        let mut text = Vec::new();
        let written = match self {
            Self::Plain => outcomes.iter().try_for_each(|outcome| write_plain(&mut text, outcome)),
            Self::Json => outcomes.iter().try_for_each(|outcome| write_json(&mut text, outcome)),
            Self::Csv(columns) => columns.write(&mut text, outcomes),
        };
        written.expect("writing to memory cannot fail");
        text
    }

    /// A message for each outcome that has no score, or that this format cannot hold whole.
    pub fn complaints(&self, outcomes: &[Outcome]) -> Vec<String> {
        let complaint = |(origin, result): &Outcome| {
            let problem = match (result, self) {
                (Err(error), _) => error.to_string(),
                (_, Self::Csv(columns)) => columns.missing(origin)?,
                _ => return None,
            };
            Some(format!("{}: {problem}", input::name(origin.file)))
        };
        outcomes.iter().filter_map(complaint).collect()
    }
}

fn write_plain(out: &mut Vec<u8>, (_, result): &Outcome) -> io::Result<()> {
    let shown = |number: Option<i64>| number.map_or("-".into(), |number| number.to_string());
    match result {
        Ok(Scored { score, regret: None }) => writeln!(out, "{}", score.seconds),
        Ok(Scored { score, regret: Some(regret) }) => {
            let shortest = shown(regret.shortest.map(i64::from));
            writeln!(out, "{} {shortest} {}", score.seconds, shown(regret.regret))
        }
        Err(_) => writeln!(out, "error"),
    }
}

fn write_json(out: &mut Vec<u8>, (origin, result): &Outcome) -> io::Result<()> {
    let Origin { file, game, line, id, extra } = origin;
    let object = JsonOutcome {
        file: file.to_string_lossy(),
        game: *game,
        line: *line,
        id: id.as_ref(),
        scored: result.as_ref().ok(),
        error: result.as_ref().err().map(ToString::to_string),
        extra,
    };
    serde_json::to_writer(&mut *out, &object)?;
    writeln!(out)
}
