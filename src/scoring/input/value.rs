//! The content of one field, from JSON or from a cell. Both are read alike.

use std::borrow::Cow;

use bytes::Bytes;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::script::excerpt;

/// A double holds this many decimal digits exactly.
const EXACT_DIGITS_MAX: usize = 15;

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Json(&'a RawValue),
    Cell(Cow<'a, str>),
}

impl Value<'_> {
    /// A string's content, or else the value as it was written.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Cell(text) => Cow::Borrowed(text),
            Self::Json(json) => {
                match json.get().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
                    Some(plain) if !plain.contains('\\') => plain.into(),
                    // As bytes, since a string would refuse half of a surrogate pair.
                    Some(_) => serde_json::from_str::<Bytes>(json.get())
                        .map_or(json.get().into(), |text| {
                            String::from_utf8_lossy(&text).into_owned().into()
                        }),
                    None => json.get().into(),
                }
            }
        }
    }

    /// The text of a number that reads back exactly as it is written, such as 7 or -0.25.
    pub fn plain_number(&self) -> Option<&str> {
        let text = match self {
            Self::Json(json) => json.get(),
            Self::Cell(text) => text,
        };
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        let are_digits =
            |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let is_padded = whole.len() > 1 && whole.starts_with('0')
            || fraction.len() > 1 && fraction.ends_with('0');
        let is_plain = are_digits(whole) && are_digits(fraction) && !is_padded;
        (is_plain && unsigned.len() <= EXACT_DIGITS_MAX).then_some(text)
    }

    pub(crate) fn is_absent(&self) -> bool {
        match self {
            Self::Json(json) => json.get() == "null",
            Self::Cell(text) => text.trim().is_empty(),
        }
    }

    pub(crate) fn integer(&self) -> Result<i64, String> {
        let text = self.text();
        let text = text.trim();
        let (whole, zeros) = text.split_once(['.', ',']).unwrap_or((text, ""));
        let is_json_number = matches!(self, Self::Json(json) if json.get() == text);
        // In much of the world, 1.000 is a thousand.
        if zeros.len() == 3 && !is_json_number {
            return Err(self.found("an integer without a thousands separator or decimals"));
        }
        let integer = whole.parse().ok().filter(|_| zeros.bytes().all(|digit| digit == b'0'));
        integer.ok_or_else(|| self.found("an integer"))
    }

    pub(super) fn boolean(&self) -> Result<bool, String> {
        match &*self.text().trim().to_ascii_lowercase() {
            "true" | "yes" | "1" | "1.0" => Ok(true),
            "false" | "no" | "0" | "0.0" => Ok(false),
            _ => Err(self.found("true or false")),
        }
    }

    pub(crate) fn found(&self, expected: &str) -> String {
        format!("found `{}`, expected {expected}", excerpt(self.text().as_bytes()))
    }
}

/// JSON stays as it was written, on one line. A cell is a string, unless it is a plain number.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = match (self, self.plain_number()) {
            (Self::Json(json), _) if !json.get().contains(['\n', '\r']) => {
                return json.serialize(serializer);
            }
            (Self::Json(json), _) => json.get().split(['\n', '\r']).map(str::trim_ascii).collect(),
            (Self::Cell(_), Some(number)) => number.into(),
            (Self::Cell(text), None) => return text.serialize(serializer),
        };
        RawValue::from_string(json).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}
