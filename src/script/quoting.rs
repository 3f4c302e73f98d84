//! Users' text inside our messages.

/// The start of some offending text, safe to print.
pub fn excerpt(text: &[u8]) -> String {
    const SHOWN_CHARACTERS: usize = 40;
    let text = String::from_utf8_lossy(&text[..text.len().min(4 * SHOWN_CHARACTERS + 4)]);
    match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((cut, _)) => printable(&text[..cut]) + "…",
        None => printable(&text),
    }
}

/// Users' text with its control and invisible characters escaped, so that a terminal shows it.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' | '\'' | '"' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// A JSON error without its line and column, which mislead when only a part of a text was parsed.
pub(crate) fn without_place(error: &impl ToString) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).into()
}
