//! Results as plain scores, JSON Lines or CSV.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::value::RawValue;

use super::sources::Origin;
use super::spreadsheet;
use crate::cli::input;
use crate::script::{EntryError, Score};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// One score a line
    Plain,
    /// One object a line, with how the game ended and where it came from
    Json,
    /// The same as a table
    Csv,
}

impl Format {
    pub fn header(self) -> &'static str {
        match self {
            Self::Csv => "file,game,line,id,seconds,ending,length,apples_eaten,cleared_at,error\n",
            Self::Plain | Self::Json => "",
        }
    }
}

/// What a batch prints.
pub struct Report {
    pub results: Vec<u8>,
    pub complaints: Vec<String>,
}

#[derive(Serialize)]
struct JsonResult<'a> {
    file: Cow<'a, str>,
    game: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    score: Option<Score>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

impl Report {
    pub fn new<'a>(
        format: Format,
        results: impl Iterator<Item = (&'a Origin, Result<Score, EntryError>)>,
    ) -> Self {
        let mut complaints = Vec::new();
        let mut rows = results.map(|(origin, result)| {
            let result = result.map_err(|error| error.to_string());
            if let Err(error) = &result {
                complaints.push(format!("{}: {error}", input::name(&origin.file)));
            }
            (origin, result)
        });
        let mut results = Vec::new();
        let written = match format {
            Format::Plain => rows.try_for_each(|(_, result)| match result {
                Ok(score) => writeln!(results, "{}", score.seconds),
                Err(_) => writeln!(results, "error"),
            }),
            Format::Json => {
                rows.try_for_each(|(origin, result)| write_json(&mut results, origin, result))
            }
            Format::Csv => {
                let mut table =
                    csv::WriterBuilder::new().has_headers(false).from_writer(&mut results);
                rows.try_for_each(|(origin, result)| write_csv(&mut table, origin, result))
            }
        };
        written.expect("writing to memory cannot fail");
        Self { results, complaints }
    }
}

fn write_json(out: &mut Vec<u8>, origin: &Origin, result: Result<Score, String>) -> io::Result<()> {
    let Origin { file, game, line, id } = origin;
    let (score, error) = (result.as_ref().ok().copied(), result.as_ref().err().map(String::as_str));
    let object = JsonResult {
        file: file.to_string_lossy(),
        game: *game,
        line: *line,
        id: id.as_deref(),
        score,
        error,
    };
    serde_json::to_writer(&mut *out, &object)?;
    writeln!(out)
}

fn write_csv(
    table: &mut csv::Writer<impl Write>,
    origin: &Origin,
    result: Result<Score, String>,
) -> io::Result<()> {
    let (score, file) = (result.as_ref().ok(), origin.file.to_string_lossy());
    Ok(table.serialize((
        spreadsheet::text(&file),
        origin.game,
        origin.line,
        origin.id.as_deref().map(id_cell),
        score.map(|score| score.seconds),
        score.map(|score| score.ending.name()),
        score.map(|score| score.length),
        score.map(|score| score.apples_eaten),
        score.and_then(|score| score.cleared_at),
        result.as_ref().err().map(|error| spreadsheet::text(error)),
    ))?)
}

fn id_cell(id: &RawValue) -> String {
    /// A spreadsheet shows a longer number rounded.
    const EXACT_DIGITS_MAX: usize = 11;
    let json = id.get();
    if json.len() <= EXACT_DIGITS_MAX && json.bytes().all(|byte| byte.is_ascii_digit()) {
        return json.into();
    }
    spreadsheet::text(serde_json::from_str::<String>(json).as_deref().unwrap_or(json)).into_owned()
}
