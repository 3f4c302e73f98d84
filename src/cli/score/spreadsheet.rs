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

/// The cell for a text: behind an apostrophe if it would be read as a formula or a value, or has
/// one itself, and with control characters escaped.
pub fn text(text: &str) -> Cow<'_, str> {
    let mut cell = Cow::from(text);
    if text.contains(char::is_control) {
        let escape = |character: char| match character.is_control() {
            true => character.escape_default().to_string(),
            false => character.into(),
        };
        cell = text.chars().map(escape).collect();
    }
    if cell.trim_start().starts_with(['=', '+', '-', '@', '\'', '＝', '＋', '－', '＠'])
        || is_value(&cell)
    {
        cell.to_mut().insert(0, '\'');
    }
    cell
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
