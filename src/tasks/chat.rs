//! Replies as chat libraries hold them.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Kind;
use crate::env::Error;
use crate::scoring::input::Value;
use crate::script::excerpt;

/// What libraries call the model. Some have it as a message's `role`, and some as its `type`.
const MODEL_NAMES: [&str; 4] = ["assistant", "model", "ai", "message"];
const TEXT_TYPES: [&str; 2] = ["text", "output_text"];

/// A message, or a part of a message's content.
#[derive(Deserialize)]
struct Item<'a> {
    role: Option<String>,
    r#type: Option<String>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

/// The model's replies in a value: text, a chat message, or a list of messages or of one message's
/// parts. A list of texts has one a turn for `play`, and is otherwise a list of moves.
///
/// # Errors
/// [`Error::Invalid`] for a list or an object of any other shape. Text is never an error.
pub fn replies_in<'a>(value: &'a Value, kind: Kind) -> Result<Vec<Cow<'a, str>>, Error> {
    let json = match value {
        Value::Json(json) if json.get().starts_with(['[', '{']) => json,
        _ => return Ok(vec![plain_text(value)]),
    };
    let (mut replies, mut parts) = (Vec::new(), String::new());
    for json in items_of(json) {
        let is_plain = !json.get().starts_with(['[', '{']);
        match (is_plain, kind) {
            (true, Kind::Play) => replies.push(plain_text(&Value::Json(json)).into_owned().into()),
            (true, _) => parts.extend([&*plain_text(&Value::Json(json)), "\n"]),
            (false, _) => match Item::read(json)? {
                part if part.role.is_none() && part.content.is_none() => parts += &part.text(),
                message if message.is_the_models() => replies.push(message.content()?.into()),
                _ => {}
            },
        }
    }
    replies.extend((!parts.is_empty()).then(|| parts.into()));
    Ok(replies)
}

impl<'a> Item<'a> {
    fn read(json: &'a RawValue) -> Result<Self, Error> {
        let item =
            json.get().starts_with('{').then(|| serde_json::from_str::<Self>(json.get()).ok());
        let is_known = |it: &Self| {
            it.role.is_some() || it.r#type.is_some() || it.content.or(it.text).is_some()
        };
        item.flatten().filter(is_known).ok_or_else(|| {
            let found = excerpt(json.get().as_bytes());
            Error::Invalid(format!("a reply must be text or chat messages, not `{found}`"))
        })
    }

    fn is_the_models(&self) -> bool {
        let speaker = self.role.as_ref().or(self.r#type.as_ref());
        speaker.is_none_or(|name| MODEL_NAMES.iter().any(|model| model.eq_ignore_ascii_case(name)))
    }

    /// Of a part. Thinking and calls of tools have none.
    fn text(&self) -> String {
        let is_text = self.r#type.as_deref().is_none_or(|kind| TEXT_TYPES.contains(&kind));
        self.text
            .filter(|_| is_text)
            .map(|text| Value::Json(text).text().into())
            .unwrap_or_default()
    }

    /// Of a message, which has a string or a list of parts.
    fn content(&self) -> Result<String, Error> {
        let text = |json: &RawValue| match json.get().starts_with(['[', '{']) {
            true => Item::read(json).map(|part| part.text()),
            false => Ok(plain_text(&Value::Json(json)).into()),
        };
        self.content.into_iter().flat_map(items_of).map(text).collect()
    }
}

/// The elements of a list, or else the value itself.
fn items_of(json: &RawValue) -> Vec<&RawValue> {
    let elements = json.get().starts_with('[').then(|| serde_json::from_str(json.get()).ok());
    elements.flatten().unwrap_or_else(|| vec![json])
}

fn plain_text<'a>(value: &'a Value) -> Cow<'a, str> {
    if value.is_absent() { "".into() } else { value.text() }
}
