//! Finds the answer in a model's reply. Nothing is guessed from prose.

use std::borrow::Cow;

use super::Kind;
use crate::game::Heading;
use crate::script::{self, Script, excerpt};

/// A longer reply is unreadable. This is about 250,000 tokens.
pub const REPLY_MAX_BYTES: usize = 1 << 20;

const THINKING_TAGS: [&str; 2] = ["think", "thinking"];
/// What stands between the tags where a reply only speaks of them.
const PLACEHOLDERS: [&str; 4] = ["", "and", "...", "…"];
/// How a remark on an answer ends, as in "(11 moves)".
const ASIDES: [&str; 6] = ["moves", "steps", "wall", "body", "tail", "itself"];
const BOX: &str = "\\boxed";
/// LaTeX's commands that stand for an arrow or a sign. All in `STYLES` only change the look.
const SYMBOLS: [(&str, &str); 10] = [
    ("uparrow", "↑"),
    ("rightarrow", "→"),
    ("downarrow", "↓"),
    ("leftarrow", "←"),
    ("Rightarrow", "⇒"),
    ("to", "→"),
    ("times", "×"),
    ("cdot", "×"),
    ("quad", " "),
    ("qquad", " "),
];
const STYLES: [&str; 9] =
    ["text", "textbf", "texttt", "textrm", "textit", "mathrm", "mathbf", "mathtt", "mathsf"];
/// What may stand beside the number in an answer to `predict`.
const TIME_WORDS: [&str; 13] =
    ["s", "sec", "secs", "second", "seconds", "t", "time", "at", "in", "the", "st", "nd", "rd"];

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Moves(Script),
    Second(u64),
    /// With the sentence that says why.
    Unreadable(String),
}

impl Answer {
    /// The last answer outside any `<think>` block, or else a reply that does nothing but give one.
    /// Moves are those of a snake that now has this heading.
    pub fn read(kind: Kind, reply: &str, heading: Heading) -> Self {
        if reply.len() > REPLY_MAX_BYTES {
            return Self::Unreadable(format!("The reply is longer than {REPLY_MAX_BYTES} bytes."));
        }
        let exactly = |text: &str| match kind {
            Kind::Predict => second(&without_latex(text)),
            Kind::Plan | Kind::Play => moves(&without_latex(text), heading),
        };
        let parse = |text: &str| {
            exactly(text).or_else(|problem| {
                let bare = without_afterword(text);
                stated(bare, kind)
                    .into_iter()
                    .chain([bare])
                    .find_map(|text| exactly(text).ok())
                    .ok_or(problem)
            })
        };
        let text = outside_thinking(reply);
        // A stop string or a token limit takes the closing tag, but so does a mere mention of the tag.
        let is_answer = |mark: &Marked| match mark.is_closed {
            true => !PLACEHOLDERS.contains(&mark.text.trim()),
            false => {
                let first_word = mark.text.split_whitespace().next().unwrap_or_default();
                parse(first_word).is_ok() || parse(mark.text).is_ok()
            }
        };
        let read = match marked_answers(&text).find(is_answer) {
            Some(last) => parse(last.text)
                .map_err(|problem| format!("The last answer cannot be read: {problem}.")),
            None => parse(&text)
                .map_err(|_| "The reply has no answer between <answer> and </answer>.".into()),
        };
        read.unwrap_or_else(Self::Unreadable)
    }

    /// How many moves it makes at most.
    pub fn move_count(&self) -> u32 {
        if let Self::Moves(script) = self { script.written_moves().unwrap_or(0) } else { 0 }
    }
}

fn moves(text: &str, heading: Heading) -> Result<Answer, String> {
    match script::parse_next_moves(text.as_bytes(), heading) {
        Ok(script) if script.written_moves() > Some(0) => Ok(Answer::Moves(script)),
        Err(error) if !error.found.is_empty() => {
            Err(format!("found `{}`, expected {}", error.found, error.expected))
        }
        _ => Err("expected moves: U, R, D or L".into()),
    }
}

/// One whole number, perhaps with its unit.
fn second(text: &str) -> Result<Answer, String> {
    let is_mark = |character: char| character.is_whitespace() || "*`\"'=:()[]".contains(character);
    let bare = text.trim_matches(is_mark).trim_end_matches('.');
    let start = bare.find(|character: char| character.is_ascii_digit()).unwrap_or(0);
    let (before, rest) = bare.split_at(start);
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    let after = after.strip_prefix(".0").or(after.strip_prefix("th")).unwrap_or(after);
    let is_unit = |word: &str| TIME_WORDS.iter().any(|unit| unit.eq_ignore_ascii_case(word));
    let mut words = before.split(is_mark).chain(after.split(is_mark));
    let number = digits.parse().ok().filter(|_| words.all(|word| word.is_empty() || is_unit(word)));
    number.map(Answer::Second).ok_or_else(|| match text.trim() {
        "" => "expected one whole number".into(),
        found => format!("found `{}`, expected one whole number", excerpt(found.as_bytes())),
    })
}

/// Drops a final remark in brackets, and the closing tag or the special token that ends a reply.
fn without_afterword(text: &str) -> &str {
    let is_last = |&at: &usize| !text[at..].trim_end().contains(char::is_whitespace);
    let end = ["</", "<|"].iter().filter_map(|mark| text.find(mark)).min().filter(is_last);
    let text = text[..end.unwrap_or(text.len())].trim_end().trim_end_matches(['.', '!']);
    let remark = text.strip_suffix(')').and_then(|rest| rest.rsplit_once(" ("));
    // In `R (then D)` and `15 (or 16)`, the brackets are a part of the answer.
    let is_aside = |inside: &str| ASIDES.iter().any(|word| inside.ends_with(word));
    remark.filter(|(_, inside)| is_aside(inside)).map_or(text, |(before, _)| before)
}

/// What follows the lead-in of a single sentence that does nothing but state the answer, such as
/// "The answer is 12." or "Moves: RRD".
fn stated(text: &str, kind: Kind) -> Option<&str> {
    const LEAD_IN_WORDS_MAX: usize = 12;
    const DOUBTS: [&str; 10] =
        ["safe", "no", "not", "never", "cannot", "or", "if", "unless", "before", "wrong"];
    let (subjects, links): (&[_], &[_]) = match kind {
        Kind::Predict => (&["answer", "second", "crash", "crashes", "ends"], &["is", "in", "at"]),
        _ => (&["answer", "move", "moves", "plan", "path", "solution"], &["is", "are"]),
    };
    let is_among =
        |words: &[&str], word: &str| words.iter().any(|one| one.eq_ignore_ascii_case(word));
    let (mut rest, mut has_subject, mut answer) = (text.trim_start(), false, None);
    for _ in 0..LEAD_IN_WORDS_MAX {
        let Some(end) = rest.find(|next: char| next.is_whitespace() || next == ':') else { break };
        let after = rest[end..].trim_start_matches([':', '*']);
        let word = &rest[..rest.len() - after.len()];
        let plain = word.trim_matches(['*', '#', ':']);
        if !plain.bytes().all(|byte| byte.is_ascii_alphabetic()) || is_among(&DOUBTS, plain) {
            break;
        }
        has_subject |= is_among(subjects, plain);
        rest = after.trim_start();
        if has_subject && (word.contains(':') || is_among(links, plain)) {
            answer = Some(rest);
        }
    }
    answer
}

struct Tag<'a> {
    name: &'a str,
    closes: bool,
    start: usize,
    end: usize,
}

impl Tag<'_> {
    fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

/// Each `<name>` and `</name>`, whatever the spaces inside it.
fn tags(text: &str) -> impl DoubleEndedIterator<Item = Tag<'_>> {
    const TAG_MAX_BYTES: usize = 16;
    memchr::memchr_iter(b'<', text.as_bytes()).filter_map(|start| {
        let length =
            text.as_bytes()[start..].iter().take(TAG_MAX_BYTES).position(|&b| b == b'>')?;
        let inside = text[start + 1..start + length].trim();
        let (name, closes) = inside.strip_prefix('/').map_or((inside, false), |name| (name, true));
        Some(Tag { name: name.trim(), closes, start, end: start + length + 1 })
    })
}

/// A block may lack its end, if the reply was cut off, or its start, if the prompt had that.
fn outside_thinking(reply: &str) -> Cow<'_, str> {
    let (mut kept, mut outside_from) = (String::new(), Some(0));
    for tag in tags(reply).filter(|tag| THINKING_TAGS.iter().any(|name| tag.is_named(name))) {
        match (outside_from, tag.closes) {
            (Some(from), false) => kept += &reply[from..tag.start],
            (Some(_), true) => kept.clear(),
            (None, _) => {}
        }
        outside_from = tag.closes.then_some(tag.end);
    }
    let rest = outside_from.map_or("", |from| &reply[from..]);
    if kept.is_empty() { rest.into() } else { (kept + "\n" + rest).into() }
}

struct Marked<'a> {
    text: &'a str,
    is_closed: bool,
}

/// What each `<answer>` and `\boxed{` holds, from the last back. Each ends where the next begins.
fn marked_answers(text: &str) -> impl Iterator<Item = Marked<'_>> {
    let mut opening =
        tags(text).filter(|tag| tag.is_named("answer") && !tag.closes).rev().peekable();
    let (mut boxes, mut end) = (text.rmatch_indices(BOX).map(|(at, _)| at).peekable(), text.len());
    let next = move || {
        let tag = opening.next_if(|tag| boxes.peek().is_none_or(|&at| at < tag.start));
        let start = tag.as_ref().map(|tag| tag.start).or_else(|| boxes.next())?;
        let until = std::mem::replace(&mut end, start);
        let rest = &text[tag.as_ref().map_or(start + BOX.len(), |tag| tag.end)..until];
        let closed = match tag {
            Some(_) => tags(rest).find(|tag| tag.is_named("answer")).map(|tag| &rest[..tag.start]),
            None => in_braces(rest.trim_start()),
        };
        Some(Marked { text: closed.unwrap_or(rest), is_closed: closed.is_some() })
    };
    std::iter::from_fn(next)
}

fn in_braces(text: &str) -> Option<&str> {
    let (inside, mut depth) = (text.strip_prefix('{')?, 1);
    let closes = |byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    };
    inside.bytes().position(closes).map(|end| &inside[..end])
}

/// Drops what only says how the text is to be set. An unknown command stays, and is then refused.
fn without_latex(text: &str) -> Cow<'_, str> {
    const MARKS: [char; 4] = ['{', '}', '$', '~'];
    if !text.contains('\\') && !text.contains(MARKS) {
        return text.into();
    }
    let mut parts = text.split('\\');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_alphabetic).count());
        match SYMBOLS.iter().find(|(command, _)| *command == name) {
            Some((_, symbol)) => plain.extend([symbol, rest]),
            None if STYLES.contains(&name) => plain += rest,
            None if name.is_empty() => {
                plain.extend([
                    " ",
                    rest.strip_prefix(['(', ')', '[', ']', '!', ':']).unwrap_or(rest),
                ]);
            }
            None => plain.extend(["\\", part]),
        }
    }
    plain.replace(MARKS, " ").into()
}
