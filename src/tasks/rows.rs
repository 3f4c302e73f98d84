//! Rows that each hold a task and a reply, and their grades.

use std::borrow::Cow;

use serde::Serialize;

use super::{Fields, Grade, Kind, Question, replies_in};
use crate::env::Error;
use crate::run::{Fingerprint, fingerprint};
use crate::scoring::Scorer;
use crate::scoring::input::{Item, Origin, REPLY, RowReader, Value};
use crate::scoring::output::as_object;

/// These say which task a grade is for, so they stay among the fields that come back.
const LABELS: [&str; 2] = ["kind", "level"];

pub struct Graded<'a> {
    /// Without the reply, the prompt and the other fields that make up the task.
    pub origin: Origin<'a>,
    /// The grade and what stands for its task, or why there is none.
    pub result: Result<(Grade, Fingerprint), String>,
}

/// Grades the items of [`reply_items`](crate::scoring::input::reply_items) on this thread.
pub fn grade(items: &[Item]) -> Vec<Graded<'_>> {
    let scorer = Scorer::default();
    let mut reader = RowReader::new(&scorer);
    let grade = |item| {
        let (mut origin, problem) = Item::fields(item, &mut reader);
        let row = Row::take_from(&mut origin);
        let at_line = |problem| format!("line {}: {problem}", origin.line.unwrap_or(1));
        let result = problem.map_or_else(|| row.grade().map_err(at_line), Err);
        Graded { origin, result }
    };
    items.iter().map(grade).collect()
}

struct Row<'a>(Vec<(Cow<'a, str>, Value<'a>)>);

impl<'a> Row<'a> {
    fn take_from(origin: &mut Origin<'a>) -> Self {
        const USED: [&str; 7] =
            [REPLY, "prompt", "board", "shortest", "game", "settings", "max_turns"];
        let is_among =
            |names: &[&str], name: &str| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        let mut used =
            Vec::from_iter(origin.extra.extract_if(.., |(name, _)| is_among(&USED, name)));
        origin.extra.retain(|(_, value)| !value.is_absent());
        used.extend(origin.extra.iter().filter(|(name, _)| is_among(&LABELS, name)).cloned());
        Self(used)
    }

    fn get(&self, name: &str) -> Result<Option<&Value<'a>>, String> {
        let mut named = self.0.iter().filter(|(own, _)| own.eq_ignore_ascii_case(name));
        let first = named.next().map(|(_, value)| value);
        named.next().map_or(Ok(first), |_| Err(format!("`{name}` is given twice")))
    }

    fn grade(&self) -> Result<(Grade, Fingerprint), String> {
        let present = |name| Ok::<_, String>(self.get(name)?.filter(|value| !value.is_absent()));
        let text = |name| Ok::<_, String>(present(name)?.map(Value::text));
        let integer = |name| {
            let number = present(name)?.map(Value::integer).transpose();
            number.map_err(|problem| format!("in `{name}`, {problem}"))
        };
        let fields = Fields {
            kind: text("kind")?,
            level: integer("level")?,
            board: text("board")?,
            shortest: integer("shortest")?,
            game: text("game")?,
            settings: text("settings")?,
            max_turns: integer("max_turns")?,
        };
        let reply = self.get(REPLY)?.ok_or("the row has no `reply`")?;
        let grade = Question::read(&fields).and_then(|question| grade_field(&question, reply));
        Ok((grade.map_err(|error| error.to_string())?, fingerprint(fields)))
    }
}

/// A table has no lists, so a cell may hold one as JSON.
fn grade_field(question: &Question, reply: &Value) -> Result<Grade, Error> {
    let cell = if let Value::Cell(text) = reply { text.trim() } else { "" };
    let is_turns = question.kind() == Kind::Play && cell.starts_with("['") && cell.contains('<');
    if is_turns || cell.starts_with("[{'") {
        return Err(Error::Invalid(
            "`reply` is a list as Python prints it; write it with json.dumps".into(),
        ));
    }
    let list =
        cell.starts_with('[').then(|| serde_json::from_str(cell).ok()).flatten().map(Value::Json);
    let listed = list.as_ref().and_then(|list| replies_in(list, question.kind()).ok());
    question.grade(&listed.map_or_else(|| replies_in(reply, question.kind()), Ok)?, || false)
}

impl Serialize for Graded<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            file: Cow<'a, str>,
            line: Option<u64>,
            #[serde(skip_serializing_if = "Option::is_none")]
            id: Option<&'a Value<'a>>,
            #[serde(flatten)]
            grade: Option<&'a Grade>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<&'a String>,
            #[serde(skip_serializing_if = "<[_]>::is_empty", serialize_with = "as_object")]
            extra: &'a [(Cow<'a, str>, Value<'a>)],
        }
        let Self { origin: Origin { file, line, id, extra, .. }, result } = self;
        let (grade, error) = (result.as_ref().ok().map(|(grade, _)| grade), result.as_ref().err());
        Json { file: file.to_string_lossy(), line: *line, id: id.as_ref(), grade, error, extra }
            .serialize(serializer)
    }
}
