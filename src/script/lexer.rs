//! Splits text into words. Spaces of any kind, commas and `#` comments separate them.

use super::error::Fault;
use super::{turn_of_letter, turn_of_word};
use crate::game::Turn;

#[derive(Clone, Debug)]
pub(super) struct Lexer<'a> {
    pub text: &'a [u8],
    /// Where the last word started.
    pub start: usize,
    /// Where it ended, and the next is looked for.
    pub end: usize,
}

#[inline(always)]
fn is_plain_gap(byte: u8) -> bool {
    // A table, because this is asked twice for each number.
    static IS_GAP: [bool; 256] = {
        let (mut is_gap, mut byte) = ([false; 256], 0);
        while byte < is_gap.len() {
            is_gap[byte] = matches!(byte as u8, b' ' | b'\n' | b'\r' | b'\t' | b',');
            byte += 1;
        }
        is_gap
    };
    IS_GAP[usize::from(byte)]
}

fn is_gap(character: char) -> bool {
    // A byte order mark turns up midway when files are joined.
    character.is_whitespace() || matches!(character, ',' | '\u{feff}')
}

fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, start: 0, end: 0 }
    }

    /// The next character and its length in bytes. A byte that is not UTF-8 stands for itself.
    fn peek(&self) -> Option<(char, usize)> {
        let first = *self.text.get(self.end)?;
        if first.is_ascii() {
            return Some((first.into(), 1));
        }
        let bytes = &self.text[self.end..self.text.len().min(self.end + 4)];
        let decoded = bytes.utf8_chunks().next()?.valid().chars().next();
        Some(decoded.map_or((char::REPLACEMENT_CHARACTER, 1), |found| (found, found.len_utf8())))
    }

    fn skip_while(&mut self, wanted: impl Fn(char) -> bool) {
        while let Some((_, length)) = self.peek().filter(|&(character, _)| wanted(character)) {
            self.end += length;
        }
    }

    /// Moves to the start of the next word, and says whether there is one.
    pub fn has_word(&mut self) -> bool {
        self.skip_while(is_gap);
        while self.text.get(self.end) == Some(&b'#') {
            self.skip_while(|character| !is_line_end(character));
            self.skip_while(is_gap);
        }
        self.end < self.text.len()
    }

    /// The rest of the next line that has a word, from that word on.
    pub fn line(&mut self) -> Option<&'a [u8]> {
        self.has_word().then(|| {
            self.start = self.end;
            self.skip_while(|character| !is_line_end(character));
            self.last()
        })
    }

    /// The next word, which is empty at the end of the text.
    #[inline(never)]
    pub fn word(&mut self) -> &'a [u8] {
        self.has_word();
        self.start = self.end;
        self.skip_while(|character| !is_gap(character) && character != '#');
        &self.text[self.start..self.end]
    }

    /// The eight bytes after the usual gap between words, and where they start.
    #[inline(always)]
    fn after_plain_gap(&self) -> Option<(usize, [u8; 8])> {
        let bytes: &[u8; 10] = self.text.get(self.end..)?.first_chunk()?;
        if !is_plain_gap(bytes[0]) {
            None
        } else if bytes[1] > b',' {
            Some((self.end + 1, *bytes[1..].first_chunk()?))
        } else {
            is_plain_gap(bytes[1]).then_some((self.end + 2, *bytes.last_chunk()?))
        }
    }

    /// Takes a word, and gives its value if it is all digits. Huge values saturate.
    #[inline(always)]
    pub fn number(&mut self) -> Option<i64> {
        if let Some((start, bytes)) = self.after_plain_gap()
            && let Some((value, digits)) = short_number(bytes)
        {
            (self.start, self.end) = (start, start + digits);
            return Some(value);
        }
        let word = self.word();
        let value = word.iter().try_fold(0_i64, |value, byte| {
            byte.is_ascii_digit()
                .then(|| value.saturating_mul(10).saturating_add((byte - b'0').into()))
        });
        value.filter(|_| !word.is_empty())
    }

    /// Takes a word, and gives the turn that it names.
    #[inline(always)]
    pub fn turn(&mut self) -> Option<Turn> {
        match self.after_plain_gap() {
            Some((start, [letter @ b'A'..=b'z', next, ..])) if is_plain_gap(next) => {
                (self.start, self.end) = (start, start + 1);
                turn_of_letter(letter)
            }
            _ => turn_of_word(self.word()),
        }
    }

    /// The last word.
    pub fn last(&self) -> &'a [u8] {
        &self.text[self.start..self.end]
    }

    /// Blames the last word.
    #[cold]
    pub fn fault(&self, expected: impl Into<String>) -> Fault {
        self.fault_from(self.start, expected)
    }

    /// Blames the text from `start` to the end of the last word.
    #[cold]
    pub fn fault_from(&self, start: usize, expected: impl Into<String>) -> Fault {
        Fault { start, end: self.end, expected: expected.into() }
    }
}

/// The value and length of up to seven digits before a gap, without a branch on the length.
#[inline(always)]
fn short_number(bytes: [u8; 8]) -> Option<(i64, usize)> {
    const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);
    let word = u64::from_le_bytes(bytes);
    let values = word ^ (EACH_BYTE * u64::from(b'0'));
    let above_nine = (values.wrapping_add(EACH_BYTE * 0x76) | values) & (EACH_BYTE * 0x80);
    let digits = above_nine.trailing_zeros() / 8;
    if !(1..8).contains(&digits) || !is_plain_gap((word >> (8 * digits)) as u8) {
        return None;
    }
    // Pad with leading zeros, then join neighbours: pairs, fours, and all eight.
    let join = |parts: u64, base: u64, bits: u32| parts.wrapping_mul(base << bits | 1) >> bits;
    let ones = values << (64 - 8 * digits);
    let pairs = join(ones, 10, 8) & 0x00FF_00FF_00FF_00FF;
    let fours = join(pairs, 100, 16) & 0x0000_FFFF_0000_FFFF;
    Some((join(fours, 10_000, 32) as i64, digits as usize))
}

#[cfg(test)]
mod tests {
    use super::Lexer;

    #[test]
    fn numbers_of_every_length_have_their_value() {
        for digits in ["9999999999", "1000000000", "1234567890", "0908070605"] {
            for word in (1..=digits.len()).map(|length| &digits[..length]) {
                let text = format!(" {word}\n# and enough bytes for the fast way");
                assert_eq!(Lexer::new(text.as_bytes()).number(), word.parse().ok(), "{word}");
            }
        }
    }
}
