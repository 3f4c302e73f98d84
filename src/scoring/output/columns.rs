//! Outcomes as CSV. The header comes first, so the extra columns must be known by then.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;

use super::spreadsheet;
use crate::env::Error;
use crate::scoring::input::{Item, Origin, RowReader, Value};
use crate::scoring::{Outcome, Scorer};
use crate::script::excerpt;

const SCORE: [&str; 9] =
    ["file", "game", "line", "id", "seconds", "ending", "length", "apples_eaten", "cleared_at"];
const REGRET: [&str; 3] = ["shortest", "proved", "regret"];
/// Each row has a cell for every column.
const EXTRA_MAX: usize = 2000;
/// A spreadsheet shows a longer whole number rounded.
const SHOWN_DIGITS_MAX: usize = 11;

pub struct Columns {
    with_regret: bool,
    /// The place of each extra field among them.
    extra: HashMap<String, usize>,
}

impl Columns {
    pub fn new(with_regret: bool) -> Self {
        Self { with_regret, extra: HashMap::new() }
    }

    /// Adds a column for each extra field of these items.
    ///
    /// # Errors
    /// [`Error::TooLarge`] if that makes too many.
    pub fn add(&mut self, items: &[Item], scorer: &Scorer) -> Result<(), Error> {
        let mut reader = RowReader::new(scorer);
        for item in items {
            for name in item.extra_names(&mut reader) {
                if !self.extra.contains_key(&*name) {
                    self.extra.insert(name.into(), self.extra.len());
                }
            }
        }
        let refusal = || format!("the rows have over {EXTRA_MAX} extra fields; use --format json");
        if self.extra.len() > EXTRA_MAX { Err(Error::TooLarge(refusal())) } else { Ok(()) }
    }

    /// An extra field that has the name of one of our columns gets `extra_` in front.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn write_header(&self, out: impl io::Write) -> io::Result<()> {
        let regret = if self.with_regret { &REGRET[..] } else { &[] };
        let ours = [&SCORE, regret, &["error"]].concat();
        let mut names = Vec::from_iter(ours.iter().map(ToString::to_string));
        names.resize(ours.len() + self.extra.len(), String::new());
        for (name, place) in &self.extra {
            let mut shown = name.clone();
            while ours.contains(&&*shown) || shown != *name && self.extra.contains_key(&shown) {
                shown.insert_str(0, "extra_");
            }
            names[ours.len() + place] = spreadsheet::text(&shown).into();
        }
        let mut table = csv::Writer::from_writer(out);
        table.write_record(names)?;
        table.flush()
    }

    pub(super) fn write(&self, out: &mut Vec<u8>, outcomes: &[Outcome]) -> io::Result<()> {
        let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(out);
        for (origin, result) in outcomes {
            let (score, file) =
                (result.as_ref().ok().map(|scored| scored.score), origin.file.to_string_lossy());
            let regret = result.as_ref().ok().and_then(|scored| scored.regret).unwrap_or_default();
            let regret = [(regret.shortest, regret.proved, regret.regret)];
            let mut extra = vec![Cow::from(""); self.extra.len()];
            for (name, value) in &origin.extra {
                self.extra.get(&**name).into_iter().for_each(|&place| extra[place] = cell(value));
            }
            table.serialize((
                spreadsheet::text(&file),
                origin.game,
                origin.line,
                origin.id.as_ref().map(id_cell),
                score.map(|score| score.seconds),
                score.map(|score| score.ending.name()),
                score.map(|score| score.length),
                score.map(|score| score.apples_eaten),
                score.and_then(|score| score.cleared_at),
                &regret[..usize::from(self.with_regret)],
                result
                    .as_ref()
                    .err()
                    .map(|error| spreadsheet::text(&error.to_string()).into_owned()),
                extra,
            ))?;
        }
        table.flush()
    }

    /// Says so if a row has a field that came too late to get a column.
    pub(super) fn missing(&self, origin: &Origin) -> Option<String> {
        let (name, _) = origin.extra.iter().find(|(name, _)| !self.extra.contains_key(&**name))?;
        Some(format!(
            "line {}: `{}` has no column, since the first rows of this stream lacked it; give a \
             file, or use --format json",
            origin.line?,
            excerpt(name.as_bytes())
        ))
    }
}

fn id_cell<'a>(id: &'a Value) -> Cow<'a, str> {
    let is_whole = |number: &&str| !number.contains(['-', '.']) && number.len() <= SHOWN_DIGITS_MAX;
    id.plain_number().filter(is_whole).map_or_else(|| text_cell(id), Cow::from)
}

fn cell<'a>(value: &'a Value) -> Cow<'a, str> {
    let is_shown = |number: &&str| number.contains('.') || number.len() <= SHOWN_DIGITS_MAX;
    match value {
        Value::Json(json) if ["true", "false"].contains(&json.get()) => json.get().into(),
        _ => value.plain_number().filter(is_shown).map_or_else(|| text_cell(value), Cow::from),
    }
}

fn text_cell<'a>(value: &'a Value) -> Cow<'a, str> {
    match value.text() {
        Cow::Borrowed(text) => spreadsheet::text(text),
        Cow::Owned(text) => spreadsheet::text(&text).into_owned().into(),
    }
}
