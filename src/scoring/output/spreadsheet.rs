//! Keeps users' text as text when a spreadsheet opens our CSV.

use std::borrow::Cow;

/// What is left of a number, a date or a time once all but its letters are gone.
const VALUE_WORDS: [&str; 4] = ["", "e", "am", "pm"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The cell for a text, with control characters escaped. Many spreadsheets split a line at each `;`
/// whatever its quotes, so each part between them is guarded as a cell of its own.
pub fn text(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) && !text.split(';').any(needs_apostrophe) {
        return text.into();
    }
    let mut cell = String::new();
    for (index, part) in text.split(';').enumerate() {
        let escape = |character: char| match character.is_control() {
            true => character.escape_default().to_string(),
            false => character.into(),
        };
        let part: String = part.chars().map(escape).collect();
        cell.extend((index > 0).then_some(';'));
        cell.extend(needs_apostrophe(&part).then_some('\''));
        cell += &part;
    }
    cell.into()
}

/// Whether it would be read as a formula or a value, or starts with an apostrophe itself.
fn needs_apostrophe(part: &str) -> bool {
    let start =
        part.trim_start_matches(|character: char| character.is_whitespace() || character == '"');
    start.starts_with(['=', '+', '-', '@', '\'', '＝', '＋', '－', '＠']) || is_value(part)
}

fn is_value(text: &str) -> bool {
    let letters = || {
        text.chars()
            .filter(|character| character.is_alphabetic())
            .map(|letter| letter.to_ascii_lowercase())
    };
    let count = letters().count();
    let is_month = |month: &&str| count >= 3 && letters().eq(month.chars().take(count));
    let has_digit = text.contains(|character: char| character.is_ascii_digit());
    match has_digit {
        true => {
            VALUE_WORDS.iter().any(|word| letters().eq(word.chars())) || MONTHS.iter().any(is_month)
        }
        false => ["true", "false"].iter().any(|word| text.trim().eq_ignore_ascii_case(word)),
    }
}
