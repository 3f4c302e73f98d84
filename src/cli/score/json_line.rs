//! One line of JSON Lines: a game or a script, with an optional id.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::game::{Layout, Turn};
use crate::script::{self, EntryError, Notation, Playable, Scorer, Script, printable};

/// Unknown fields are refused, because a misspelt one would change the score in silence.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Line<'a> {
    id: Option<Box<RawValue>>,
    game: Option<String>,
    board: Option<String>,
    size: Option<i64>,
    apples: Option<Vec<(i64, i64)>>,
    script: Option<String>,
    #[serde(borrow)]
    turns: Option<Vec<(i64, Letter<'a>)>>,
    moves: Option<Notation>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Letter<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct OnlyId {
    id: Option<Box<RawValue>>,
}

/// Drops trailing spaces of any kind, and the byte order mark that joined files have midway.
pub fn trimmed(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end();
    match line {
        [.., b'}'] => line,
        _ => str::from_utf8(line).map_or(line, |line| line.trim_end().as_bytes()),
    }
}

/// The id comes back even from a line that is otherwise wrong, if the line is JSON at all.
pub fn parse(
    number: u64,
    text: &[u8],
    scorer: &Scorer,
) -> (Option<Box<RawValue>>, Result<Playable, EntryError>) {
    let text = trimmed(text);
    let refusal = |problem: String| Err(EntryError::Other(format!("line {number}{problem}")));
    if !text.trim_ascii_start().starts_with(b"{") {
        return (
            None,
            refusal(format!(
                ", column 1: found `{}`, expected a JSON object",
                script::excerpt(text)
            )),
        );
    }
    match serde_json::from_slice::<Line>(text) {
        Ok(mut line) => {
            (line.id.take(), line.read(scorer).or_else(|problem| refusal(format!(": {problem}"))))
        }
        Err(error) => {
            let id = serde_json::from_slice::<OnlyId>(text).ok().and_then(|line| line.id);
            let message = error.to_string().replace("expected i64", "expected an integer");
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let before = &text[..error.column().min(text.len())];
            let column = String::from_utf8_lossy(before).chars().count();
            let near = script::excerpt(&before[before.len().saturating_sub(20)..]);
            (
                id,
                refusal(format!(", column {column}: {}, at the end of `{near}`", printable(cause))),
            )
        }
    }
}

impl Line<'_> {
    fn read(self, scorer: &Scorer) -> Result<Playable, String> {
        let notation = self.moves.unwrap_or(scorer.notation);
        let inside = |field: &'static str| move |error| format!("in `{field}`, {error}");
        let layout = match (&self.board, self.size, self.apples) {
            (None, None, None) => None,
            (Some(board), None, None) => {
                Some(script::parse_board(board.as_bytes()).map_err(inside("board"))?)
            }
            (None, Some(size), Some(apples)) => {
                Some(Layout::new(size, apples).map_err(|error| error.to_string())?)
            }
            _ => return Err("expected either `board`, or both `size` and `apples`".into()),
        };
        let script = match (self.game, self.script, self.turns) {
            (Some(game), None, None) if layout.is_none() => {
                return Ok(script::parse_game(game.as_bytes(), notation)
                    .map_err(inside("game"))?
                    .into());
            }
            (Some(_), None, None) => {
                return Err("expected `game` alone, since it holds its own board".into());
            }
            (None, Some(text), None) => {
                script::parse_script(text.as_bytes(), notation).map_err(inside("script"))?
            }
            (None, None, Some(turns)) => script_of(&turns)?,
            _ => return Err("expected exactly one of `game`, `script` and `turns`".into()),
        };
        if layout.is_none() && scorer.board.is_none() {
            return Err(
                "expected `board`, or `size` and `apples`, since there is no --board".into()
            );
        }
        Ok(Playable { layout, script })
    }
}

fn script_of(turns: &[(i64, Letter)]) -> Result<Script, String> {
    let mut script = Script::with_capacity(turns.len());
    for (index, (after, Letter(letter))) in turns.iter().enumerate() {
        let turn: Option<Turn> = letter
            .as_bytes()
            .try_into()
            .ok()
            .and_then(|[letter]: [u8; 1]| script::turn_of_letter(letter));
        let turn = turn.ok_or_else(|| {
            format!(
                "found `{}` in turns[{index}], expected L (left) or D (right)",
                script::excerpt(letter.as_bytes())
            )
        })?;
        script.push(*after, turn).map_err(|error| error.to_string())?;
    }
    Ok(script)
}
