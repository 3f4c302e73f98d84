//! What people put around a script: a code fence, quotes, a list's brackets and a full stop.

use std::borrow::Cow;
use std::ops::Range;

const FENCE: &[u8] = b"```";
const QUOTES: [&[u8]; 4] = [b"`", b"**", b"\"", b"'"];

pub(super) struct Unwrapped<'a> {
    /// With spaces in place of the wrapping, so that every word keeps its line and column.
    pub text: Cow<'a, [u8]>,
    /// A list is one script, and has no count in front.
    pub is_list: bool,
}

/// `is_script` tells the first moves inside a fence from the name of a language.
pub(super) fn unwrap(text: &[u8], is_script: impl Fn(&[u8]) -> bool) -> Unwrapped<'_> {
    let mut inside = trim(text, 0..text.len());
    let whole = inside.clone();
    let mut strip = |front: &[u8], back: &[u8]| {
        let rest = text[inside.clone()].strip_prefix(front)?.strip_suffix(back)?;
        if !front.is_empty() && memchr::memmem::find(rest, front).is_some() {
            return None;
        }
        let first_line = rest.split(|byte| b"\r\n".contains(byte)).next()?;
        let name = first_line.trim_ascii();
        let names_language = front == FENCE
            && first_line.len() < rest.len()
            && name.iter().all(u8::is_ascii_alphanumeric)
            && !is_script(name);
        let skipped = front.len() + if names_language { first_line.len() } else { 0 };
        inside = trim(text, inside.start + skipped..inside.end - back.len());
        Some(())
    };
    let had_stop = strip(b"", b".");
    strip(FENCE, FENCE);
    for quote in QUOTES {
        strip(quote, quote);
    }
    had_stop.or_else(|| strip(b"", b"."));

    let mut unwrapped = Cow::from(text);
    if inside != whole {
        unwrapped.to_mut()[..inside.start].iter_mut().for_each(blank);
        unwrapped.to_mut()[inside.end..].iter_mut().for_each(blank);
    }
    let is_list = is_one_list(&text[inside.clone()]);
    if is_list {
        let marks = unwrapped.to_mut()[inside].iter_mut().filter(|byte| b"[]()\"'".contains(byte));
        marks.for_each(blank);
    }
    Unwrapped { text: unwrapped, is_list }
}

/// Whether a line only opens or closes a code fence.
pub(super) fn is_fence(line: &[u8]) -> bool {
    let language = line.trim_ascii().strip_prefix(FENCE);
    language.is_some_and(|name| name.iter().all(u8::is_ascii_alphanumeric))
}

fn trim(text: &[u8], range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_ascii_start().len();
    start..start + text[range].trim_ascii().len()
}

fn blank(byte: &mut u8) {
    if !byte.is_ascii_whitespace() {
        *byte = b' ';
    }
}

/// Whether the text opens a bracket, and closes that very one at its end.
fn is_one_list(text: &[u8]) -> bool {
    let mut depth = 0_i64;
    let closes = |byte: &u8| {
        depth += i64::from(*byte == b'[') - i64::from(*byte == b']');
        depth == 0
    };
    text.starts_with(b"[") && text.iter().position(closes) == Some(text.len() - 1)
}
