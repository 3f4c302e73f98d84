//! A row's fields, whichever format they came in, and the game that they stand for.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;

use serde_json::value::RawValue;
use strum::VariantArray;

use super::Value;
use super::field::Field;
use super::json::CheckedNames;
use crate::env::{Apples, ApplesSetting, Config, Levels, Settings};
use crate::game::Layout;
use crate::scoring::{Level, Playable, Scorer, Start};
use crate::script::{self, Notation, Position, Script, printable};

pub type Extra<'a> = Vec<(Cow<'a, str>, Value<'a>)>;

pub struct Row<'a> {
    line: u64,
    fields: [Option<Value<'a>>; Field::VARIANTS.len()],
    extra: Extra<'a>,
    /// The first thing that is wrong. Reading goes on, so that the id comes back with the error.
    problem: Option<String>,
}

impl<'a> Row<'a> {
    pub fn new(line: u64) -> Self {
        Self { line, fields: Default::default(), extra: Vec::new(), problem: None }
    }

    pub fn set(&mut self, field: Field, value: Value<'a>) {
        let is_blank =
            field != Field::Id && matches!(value, Value::Json(json) if json.get() == "\"\"");
        if !value.is_absent() && !is_blank && self.fields[field as usize].replace(value).is_some() {
            self.refuse(format!("`{}` is given twice", field.name()));
        }
    }

    pub fn add_extra(&mut self, name: Cow<'a, str>, value: Value<'a>) {
        self.extra.push((name, value));
    }

    pub fn refuse(&mut self, problem: impl Display) {
        self.problem.get_or_insert_with(|| format!("line {}: {problem}", self.line));
    }

    pub fn refuse_at(&mut self, Position { line, column }: Position, problem: String) {
        self.problem = Some(format!("line {line}, column {column}: {problem}"));
    }

    /// Our own fields count as extra in a row that gets its board from others.
    pub fn set_aside_unused(&mut self) {
        let has_cells = || self.get(Field::Apples).is_some_and(|apples| apples.integer().is_err());
        let respawns = || self.get(Field::Respawn).is_some_and(|on| on.boolean() != Ok(false));
        let unused: &[Field] = if self.has(Field::Settings) {
            &[Field::Board, Field::Apples, Field::Respawn]
        } else if self.has(Field::Level)
            && (self.has(Field::Board) || self.has(Field::Game) || has_cells())
            && !respawns()
        {
            &[Field::Level]
        } else {
            &[]
        };
        for &field in unused {
            let value = self.fields[field as usize].take();
            self.extra.extend(value.map(|value| (field.name().into(), value)));
        }
    }

    /// The id, and the fields that we do not use.
    pub fn into_labels(mut self) -> (Option<Value<'a>>, Extra<'a>) {
        self.extra.retain(|(_, value)| !value.is_absent());
        (self.fields[Field::Id as usize].take(), self.extra)
    }

    /// The id, every other field, and the first thing that is wrong.
    pub fn into_fields(mut self) -> (Option<Value<'a>>, Extra<'a>, Option<String>) {
        let id = self.fields[Field::Id as usize].take();
        let ours = Field::VARIANTS.iter().zip(self.fields);
        self.extra.extend(ours.filter_map(|(field, value)| Some((field.name().into(), value?))));
        (id, self.extra, self.problem)
    }

    fn get(&self, field: Field) -> Option<&Value<'a>> {
        self.fields[field as usize].as_ref()
    }

    fn has(&self, field: Field) -> bool {
        self.get(field).is_some()
    }

    fn parse<T, E: Display>(
        &self,
        field: Field,
        parse: impl FnOnce(&Value<'a>) -> Result<T, E>,
    ) -> Result<Option<T>, String> {
        let parsed = self.get(field).map(parse).transpose();
        parsed.map_err(|problem| format!("in `{}`, {problem}", field.name()))
    }
}

/// Reads the rows of one batch, and remembers what they are likely to share.
pub struct RowReader<'a> {
    pub(super) scorer: &'a Scorer,
    pub(super) names: CheckedNames,
    last_episode: Option<(String, Arc<Config>)>,
    last_level: Option<(Settings, Arc<Config>)>,
}

impl<'a> RowReader<'a> {
    pub fn new(scorer: &'a Scorer) -> Self {
        Self { scorer, names: CheckedNames::new(), last_episode: None, last_level: None }
    }

    pub(super) fn playable(&mut self, row: &mut Row) -> Result<Playable, String> {
        row.problem.take().map_or(Ok(()), Err)?;
        self.read(row).map_err(|problem| format!("line {}: {problem}", row.line))
    }

    fn read(&mut self, row: &Row) -> Result<Playable, String> {
        let notation = row.parse(Field::Moves, notation)?.unwrap_or(self.scorer.notation);
        let mut given =
            [Field::Game, Field::Script, Field::Turns].into_iter().filter(|&field| row.has(field));
        match (given.next(), given.next()) {
            (Some(_), None) => {}
            (Some(one), Some(other)) => {
                let (one, other) = (one.name(), other.name());
                return Err(format!("the row has both `{one}` and `{other}`; drop or rename one"));
            }
            (None, _) if row.extra.iter().any(|(name, _)| name == "ending") => {
                return Err("the row has no moves; write a run's rows with --with-moves".into());
            }
            (None, _) => {
                return Err("`script` is empty or missing, and so are `turns` and `game`".into());
            }
        }
        let start = self.start(row)?;
        let game = |game: &Value| script::parse_game(game.text().as_bytes(), notation);
        if let Some(game) = row.parse(Field::Game, game)? {
            let is_alone = start == Start::Shared;
            let refusal = || "expected `game` alone, since it holds its own board".into();
            return is_alone.then(|| game.into()).ok_or_else(refusal);
        }
        let script = |script: &Value| script::parse_script(script.text().as_bytes(), notation);
        let script = row.parse(Field::Script, script)?.or(row.parse(Field::Turns, turns)?);
        if start == Start::Shared && self.scorer.board.is_none() {
            return Err(
                "expected `level`, `board`, or `size` and `apples`, since there is no --board"
                    .into(),
            );
        }
        Ok(Playable { start, script: script.unwrap_or_default() })
    }

    fn start(&mut self, row: &Row) -> Result<Start, String> {
        let level = row.parse(Field::Level, |level| {
            Levels::check("it", level.integer()?).map_err(|error| error.to_string())
        })?;
        if let Some(config) =
            row.parse(Field::Settings, |settings| self.episode(&settings.text()))?
        {
            if row
                .parse(Field::Size, Value::integer)?
                .is_some_and(|size| size != i64::from(config.size))
            {
                return Err(format!(
                    "`size` must agree with `settings`, where it is {}",
                    config.size
                ));
            }
            let is_fixed = !config.respawn && matches!(config.apples, Apples::Fixed(_));
            let number =
                level.or(is_fixed.then_some(0)).ok_or("expected `level` beside `settings`")?;
            return Ok(Start::Level(Level { config, number, is_episode: true }));
        }
        let (size, apples) =
            (row.parse(Field::Size, Value::integer)?, row.parse(Field::Apples, apples)?);
        let respawn = row.parse(Field::Respawn, Value::boolean)?;
        if let Some(number) = level {
            let board = row.get(Field::Board).map(|board| board.text().into());
            let config =
                self.level(Settings { size, apples, board, respawn, ..Settings::default() })?;
            return Ok(Start::Level(Level { config, number, is_episode: false }));
        }
        let board =
            row.parse(Field::Board, |board| script::parse_board(board.text().as_bytes()))?;
        match (board, size, apples) {
            _ if respawn == Some(true) => {
                Err("expected `level`, which decides where apples respawn".into())
            }
            (None, None, None) => Ok(Start::Shared),
            (Some(layout), None, None) => Ok(Start::Board(layout)),
            (None, Some(size), Some(ApplesSetting::Cells(cells))) => {
                Layout::new(size, cells).map(Start::Board).map_err(|error| error.to_string())
            }
            (None, _, Some(ApplesSetting::Count(_))) => {
                Err("expected `level` beside a count in `apples`, or a list of cells there".into())
            }
            _ => Err("expected either `level`, `board`, or both `size` and `apples`".into()),
        }
    }

    fn episode(&mut self, json: &str) -> Result<Arc<Config>, String> {
        if let Some((_, config)) = self.last_episode.as_ref().filter(|(last, _)| last == json) {
            return Ok(config.clone());
        }
        let settings =
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json));
        let config = config(&settings.map_err(|error| printable(&error.to_string()))?)?;
        Ok(self.last_episode.insert((json.into(), config)).1.clone())
    }

    fn level(&mut self, settings: Settings) -> Result<Arc<Config>, String> {
        if let Some((_, config)) = self.last_level.as_ref().filter(|(last, _)| *last == settings) {
            return Ok(config.clone());
        }
        let config = config(&settings)?;
        Ok(self.last_level.insert((settings, config)).1.clone())
    }
}

fn config(settings: &Settings) -> Result<Arc<Config>, String> {
    Config::new(settings).map(Arc::new).map_err(|error| error.to_string())
}

fn notation(value: &Value) -> Result<Notation, String> {
    let names = ["turns", "relative", "absolute"];
    let known = names.iter().position(|name| name.eq_ignore_ascii_case(value.text().trim()));
    known.map(|index| Notation::VARIANTS[index]).ok_or_else(|| {
        value.found("turns, relative or absolute; the moves themselves go in `script`")
    })
}

/// A count, or cells as in `[[3, 4], [2, 5]]`, `(3, 4), (2, 5)` or `3,4 2,5`.
fn apples(value: &Value) -> Result<ApplesSetting, String> {
    let (text, expected) = (value.text(), "a count, or a list of [row, column] pairs");
    if !text.contains(['[', '(']) {
        let cells = || {
            text.parse().ok().filter(|_| text.contains(',')).ok_or_else(|| value.found(expected))
        };
        return value.integer().map(ApplesSetting::Count).or_else(|_| cells());
    }
    if let Ok(cells) = serde_json::from_str(&text) {
        return Ok(ApplesSetting::Cells(cells));
    }
    let list =
        if text.trim_start().starts_with('(') { format!("[{text}]") } else { text.to_string() };
    let json = list.replace('(', "[").replace(')', "]");
    let pairs = pairs(&json).ok_or_else(|| value.found(expected))?;
    let cell = |(row, column): (Value, Value)| Ok((row.integer()?, column.integer()?));
    pairs.map(cell).collect::<Result<_, _>>().map(ApplesSetting::Cells)
}

/// Pairs such as `[3, "D"]`, or text in the judge's notation.
fn turns(value: &Value) -> Result<Script, String> {
    let text = value.text();
    let Some(pairs) = pairs(&text) else {
        return script::parse_script(text.as_bytes(), Notation::Turns)
            .map_err(|error| error.to_string());
    };
    let mut script = Script::default();
    for (index, (after, letter)) in pairs.enumerate() {
        let turn = script::turn_of_word(letter.text().as_bytes());
        let turn =
            turn.ok_or_else(|| letter.found(&format!("L (left) or D (right) in turns[{index}]")))?;
        script.push(after.integer()?, turn).map_err(|error| error.to_string())?;
    }
    Ok(script)
}

fn pairs(json: &str) -> Option<impl Iterator<Item = (Value<'_>, Value<'_>)>> {
    let pairs: Vec<(&RawValue, &RawValue)> = serde_json::from_str(json).ok()?;
    Some(pairs.into_iter().map(|(first, second)| (Value::Json(first), Value::Json(second))))
}
