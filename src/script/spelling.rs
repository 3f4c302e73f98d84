//! One move a step, as people write it: letters, words or arrows, each with an optional count.

use super::error::Fault;
use super::lexer::Lexer;
use super::moves::MoveList;
use super::{Notation, Script, TURNS_MAX};
use crate::game::Heading;

/// The spellings of each action, in the order of the actions' numbers.
struct Spellings {
    /// The action of each byte, or [`NO_ACTION`].
    by_letter: [u8; 256],
    words: &'static [&'static [&'static str]],
    arrows: &'static [&'static str],
    /// For messages.
    allowed: &'static str,
}

const NO_ACTION: u8 = u8::MAX;
/// A longer run of letters is no word.
const WORD_LETTERS_MAX: usize = 20;

static ABSOLUTE: Spellings = Spellings {
    by_letter: by_letter(b"URDL"),
    words: &[&["up"], &["right"], &["down"], &["left"]],
    arrows: &["↑⬆⇧⇑▲^", "→➡⮕⇨⇒▶>", "↓⬇⇩⇓▼vV", "←⬅⇦⇐◀<"],
    allowed: "U, R, D or L",
};
static RELATIVE: Spellings = Spellings {
    by_letter: by_letter(b"SLR"),
    words: &[&["straight", "forward"], &["left"], &["right"]],
    arrows: &["↑⬆⇧⇑▲^", "←⬅⇦⇐◀<", "→➡⮕⇨⇒▶>"],
    allowed: "S, L or R",
};

/// These may stand between moves, beside spaces and commas. The last makes an arrow an emoji.
const SEPARATORS: [&str; 4] = ["->", "-", ";", "\u{fe0f}"];
/// Between two letters or words, one of these is no move, and only leads to the next.
const LEADS_TO: [char; 3] = ['→', '⇒', '>'];
const TIMES_SIGNS: [char; 4] = ['x', 'X', '×', '*'];

const fn by_letter(letters: &[u8]) -> [u8; 256] {
    let (mut actions, mut action) = ([NO_ACTION; 256], 0);
    while action < letters.len() {
        actions[letters[action] as usize] = action as u8;
        actions[letters[action].to_ascii_lowercase() as usize] = action as u8;
        action += 1;
    }
    actions
}

/// Reads `count` moves, or all that there are.
pub(super) fn moves(
    lexer: &mut Lexer,
    notation: Notation,
    heading: Heading,
    count: Option<usize>,
) -> Result<Script, Fault> {
    let spellings = if notation == Notation::Absolute { &ABSOLUTE } else { &RELATIVE };
    let mut reader = MoveReader {
        spellings,
        list: MoveList::new(notation, heading),
        count_max: count.unwrap_or(TURNS_MAX),
        repeatable: None,
        uses_arrows: None,
        without_count: 0,
        awaits_move: false,
    };
    let (mut previous_end, mut bare_count) = (lexer.end, None);
    while count.map_or_else(|| lexer.has_word(), |count| reader.list.count() < count) {
        let word = lexer.word();
        if let (Some(count), []) = (count, word) {
            let number = reader.list.count() + 1;
            return Err(lexer.fault(format!("move {number} of {count}: {}", spellings.allowed)));
        }
        let room = reader.count_max - reader.list.count();
        let blame = |expected| {
            // A message shows only the start of a long word, so it skips the letters that are right.
            let right = word.iter().take(room).take_while(|&&byte| spellings.are_letters(&[byte]));
            let skipped = Some(right.count()).filter(|&count| count > WORD_LETTERS_MAX);
            lexer.fault_from(lexer.start + skipped.unwrap_or(0), expected)
        };
        if spellings.are_letters(word) {
            reader.add_letters(word)
        } else {
            let is_beside = lexer.text[previous_end..lexer.start].iter().all(|&gap| gap == b' ');
            let is_number = word.iter().all(u8::is_ascii_digit);
            let is_count = is_number && count.is_none() || !word[0].is_ascii_digit();
            reader.repeatable.take_if(|_| !(is_beside && is_count));
            bare_count = bare_count.or_else(|| is_number.then(|| lexer.clone()));
            reader.add_word(&String::from_utf8_lossy(word))
        }
        .map_err(blame)?;
        previous_end = lexer.end;
    }
    match bare_count {
        // In `R 2 D`, either move may be the one that is made twice.
        Some(number) if reader.without_count > 0 => {
            Err(number.fault("a count after every move, or this one joined to its move, as in R3"))
        }
        _ if reader.list.count() == 0 || reader.awaits_move => Err(lexer.fault(reader.wanted())),
        _ => Ok(reader.list.finish()),
    }
}

impl Notation {
    /// A bound on the turns that counts such as `L5000` add to this text. Each of its other turns
    /// takes at least a byte.
    pub fn repeats_max(self, text: &str) -> usize {
        // A repeated heading is no turn, and a count past the limit is refused before it is used.
        let numbers = (self == Self::Relative).then(|| text.split(|c: char| !c.is_ascii_digit()));
        let counts =
            numbers.into_iter().flatten().filter_map(|digits| digits.parse::<usize>().ok());
        counts.filter(|&count| count <= TURNS_MAX).sum()
    }
}

impl Spellings {
    fn are_letters(&self, word: &[u8]) -> bool {
        word.iter().fold(0, |all, &letter| all | self.by_letter[usize::from(letter)]) != NO_ACTION
    }

    fn of_word(&self, word: &str) -> Option<u8> {
        let has = |names: &&[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
        self.words.iter().position(has).map(|action| action as u8)
    }

    fn of_arrow(&self, arrow: char) -> Option<u8> {
        self.arrows.iter().position(|arrows| arrows.contains(arrow)).map(|action| action as u8)
    }
}

/// Each error says what was expected.
struct MoveReader {
    spellings: &'static Spellings,
    list: MoveList,
    count_max: usize,
    /// The last action, if a count may still follow it.
    repeatable: Option<u8>,
    uses_arrows: Option<bool>,
    without_count: usize,
    /// Whether the last thing read was one of [`LEADS_TO`].
    awaits_move: bool,
}

impl MoveReader {
    fn add_letters(&mut self, letters: &[u8]) -> Result<(), String> {
        let by_letter = &self.spellings.by_letter;
        self.add(letters.iter().map(|&letter| by_letter[usize::from(letter)]), false)
    }

    fn add_word(&mut self, mut word: &str) -> Result<(), String> {
        while let Some(first) = word.chars().next() {
            let unsigned = word.strip_prefix(TIMES_SIGNS).unwrap_or(word);
            let (digits, after_digits) = split_while(unsigned, u8::is_ascii_digit);
            word = if let Some(rest) = SEPARATORS.iter().find_map(|gap| word.strip_prefix(gap)) {
                self.repeatable.take_if(|_| first.is_ascii());
                rest
            } else if !digits.is_empty() {
                self.repeat(digits)?;
                after_digits
            } else if let Some(rest) = word.strip_prefix(LEADS_TO)
                && self.uses_arrows == Some(false)
                && !self.awaits_move
            {
                (self.awaits_move, self.repeatable) = (true, None);
                rest
            } else if let Some(action) = self.spellings.of_arrow(first) {
                self.add(std::iter::once(action), true)?;
                &word[first.len_utf8()..]
            } else {
                self.add_spelled(word)?
            };
        }
        Ok(())
    }

    /// Adds the name or the letters that `word` starts with, and returns what follows.
    fn add_spelled<'a>(&mut self, word: &'a str) -> Result<&'a str, String> {
        let (mut letters, mut rest) = split_while(word, u8::is_ascii_alphabetic);
        if letters.ends_with(TIMES_SIGNS) && rest.starts_with(|next: char| next.is_ascii_digit()) {
            (letters, rest) = word.split_at(letters.len() - 1);
        }
        match self.spellings.of_word(letters) {
            Some(action) => self.add(std::iter::once(action), false)?,
            None if !letters.is_empty() && self.spellings.are_letters(letters.as_bytes()) => {
                self.add_letters(letters.as_bytes())?;
            }
            None => return Err(self.wanted()),
        }
        Ok(rest)
    }

    #[inline]
    fn add(
        &mut self,
        actions: impl ExactSizeIterator<Item = u8> + DoubleEndedIterator + Clone,
        are_arrows: bool,
    ) -> Result<(), String> {
        if *self.uses_arrows.get_or_insert(are_arrows) != are_arrows {
            return Err("only arrows, or no arrows: between other moves they are ambiguous".into());
        }
        self.check_room(actions.len())?;
        (self.repeatable, self.awaits_move) = (actions.clone().next_back(), false);
        self.without_count += actions.len();
        self.list.extend(actions);
        Ok(())
    }

    fn repeat(&mut self, digits: &str) -> Result<(), String> {
        let action = self.repeatable.take();
        let action =
            action.ok_or_else(|| self.wanted() + "; a count follows its move, as in R3")?;
        let more = digits.parse().unwrap_or(usize::MAX).checked_sub(1);
        let more = more.ok_or("a count of at least 1")?;
        self.check_room(more)?;
        self.list.repeat(action, more);
        self.without_count -= 1;
        Ok(())
    }

    fn check_room(&self, more: usize) -> Result<(), String> {
        let has_room = more <= self.count_max - self.list.count();
        has_room.then_some(()).ok_or_else(|| format!("at most {} moves", self.count_max))
    }

    fn wanted(&self) -> String {
        format!("moves: {}, as letters, words or arrows", self.spellings.allowed)
    }
}

/// Splits before the first byte that is not in this class of ASCII.
fn split_while(text: &str, class: fn(&u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().take_while(class).count())
}
