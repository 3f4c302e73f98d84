//! Replies as chat libraries hold them.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Kind;
use crate::scoring::input::Value;

#[derive(Deserialize)]
struct Message<'a> {
    role: Option<String>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Part<'a> {
    r#type: Option<String>,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
}

/// The model's replies in a value: text, a chat message, or a list of messages. For `play`, it may
/// also be a list of texts, one a turn. Any other list is read as moves.
pub fn replies_in<'a>(value: &'a Value, kind: Kind) -> Vec<Cow<'a, str>> {
    let json = match value {
        _ if value.is_absent() => return vec!["".into()],
        Value::Json(json) if json.get().starts_with(['[', '{']) => json,
        _ => return vec![value.text()],
    };
    let items: Vec<&RawValue> = if json.get().starts_with('[') {
        serde_json::from_str(json.get()).unwrap_or_default()
    } else {
        vec![json]
    };
    let message = |item: &&'a RawValue| {
        item.get().starts_with('{').then(|| serde_json::from_str::<Message>(item.get()).ok())?
    };
    let is_chat =
        |all: &Vec<Message>| all.iter().all(|one| one.role.is_some() || one.content.is_some());
    match items.iter().map(message).collect::<Option<Vec<_>>>().filter(is_chat) {
        Some(messages) => (messages.into_iter())
            .filter(|message| message.role.as_deref().is_none_or(|role| role == "assistant"))
            .map(|message| message.content.map(text_of).unwrap_or_default().into())
            .collect(),
        None if kind == Kind::Play => items.into_iter().map(|item| text_of(item).into()).collect(),
        None => vec![value.text()],
    }
}

/// Content is a string, or a list of parts of which only text counts.
fn text_of(content: &RawValue) -> String {
    let list = Some(content.get()).filter(|json| json.starts_with('['));
    let Some(Ok(parts)) = list.map(serde_json::from_str::<Vec<Part>>) else {
        return Value::Json(content).text().into();
    };
    let texts =
        parts.into_iter().filter(|part| part.r#type.as_deref().is_none_or(|it| it == "text"));
    texts.filter_map(|part| Some(Value::Json(part.text?).text().into_owned())).collect()
}
