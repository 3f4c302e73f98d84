//! `GameReader`, whose window must never show in its results.

use std::io::{self, Read};

use dummy_snake::script::{self, Game, GameReader, Notation, Pause, ReadError, TEXT_MAX_BYTES};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::seeded;

const GAPS: [&str; 8] =
    [" ", "\n", "\r\n", "\u{a0}\t", "\u{3000}", " \u{feff}", "# 뱀 12 D\n", ", "];
const GAMES: [&str; 3] = ["1000 2 1 999 12 345 2 998 D 1234567 L", "12 0 0", "4 1 1 3 1 2 D"];
const FAULTS: [&str; 5] = ["", "ans", "20", "5 L", "9 1 1 1 0"];

/// Gives at most a few bytes a read.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

/// Pauses before each read.
struct Halting<R>(R, bool);

impl<R: Read> Read for Halting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 { Err(io::Error::other(Pause)) } else { self.0.read(buffer) }
    }
}

fn read_with_pauses(source: impl Read) -> Vec<Result<Game, String>> {
    let games = GameReader::new(Halting(source, false), Notation::Turns);
    let games = games.filter(|game| !matches!(game, Err(ReadError::Io(error)) if Pause::is(error)));
    games.map(|game| game.map_err(|error| error.to_string())).collect()
}

fn read(source: impl Read) -> Vec<Result<Game, String>> {
    let games = GameReader::new(script::decoded(source), Notation::Turns);
    games.map(|game| game.map_err(|error| error.to_string())).collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn games_and_errors_are_the_same_wherever_the_text_is_cut(
        games in vec(select(&GAMES[..]), 2..8),
        gaps in vec(select(&GAPS[..]), 1..12),
        fault in select(&FAULTS[..]),
        read_bytes in 1..700_usize,
    ) {
        let words = games.iter().chain([&fault]).flat_map(|text| text.split(' '));
        let text: String = words.zip(gaps.iter().cycle()).flat_map(|(word, gap)| [word, gap]).collect();
        let whole = read(format!("#\n{text}").as_bytes());
        let given = games.len() - usize::from(!fault.is_empty());
        prop_assert_eq!(whole.len(), games.len());
        prop_assert_eq!(whole[games.len() - 1].is_ok(), fault.is_empty());
        for (game, clean) in whole.iter().zip(&games[..given]) {
            prop_assert_eq!(game, &Ok(script::parse_game(clean.as_bytes(), Notation::Turns).unwrap()));
        }
        for read_bytes in [1, read_bytes] {
            let text = format!("#\n{text}");
            prop_assert_eq!(&read_with_pauses(Trickle(text.as_bytes(), read_bytes)), &whole);
        }
        // The comment moves the end of the first window, at 4 KiB, across every byte of the text.
        for padding in 4090 - text.len()..4100 {
            let padded = format!("#{}\n{text}", "x".repeat(padding));
            prop_assert_eq!(&read(Trickle(padded.as_bytes(), read_bytes)), &whole);
        }
    }
}

#[test]
fn pauses_change_neither_a_long_game_nor_the_hint_for_a_script() {
    let turns: String = (0..100_000).map(|after| format!("{after} D\n")).collect();
    for text in [format!("4 0 100000\n{turns}"), turns[..90].into()] {
        let whole = read(text.as_bytes());
        assert_eq!(whole[0].is_ok(), text.len() > 90);
        assert_eq!(read_with_pauses(Trickle(text.as_bytes(), 30_000)), whole);
    }
}

#[test]
fn an_error_keeps_its_place_after_many_windows() {
    for (gap, place) in [("\r\n", "line 100001, column 1:"), ("\u{a0}", "line 1, column 600001:")] {
        let text = format!("4 0 0{gap}").repeat(100_000) + "x";
        let games = read(text.as_bytes());
        assert_eq!(games.len(), 100_000);
        assert!(games[99_999].as_ref().unwrap_err().starts_with(place));
    }
}

#[test]
fn broken_utf16_decodes_alike_in_reads_of_any_size() {
    // A pair of surrogates, a lone one of each kind, and half a code unit at the end.
    let units = [0xFEFF, 0x33, 0xD83D, 0xDC0D, 0xD83D, 0xBC40, 0xDC0D, 0xBC40_u16];
    let saved: Vec<u8> = units.into_iter().flat_map(u16::to_le_bytes).chain([0x44]).collect();
    for read_bytes in 1..=8 {
        let (mut source, mut text) = (script::decoded(&saved[..]), Vec::<u8>::new());
        let mut buffer = vec![0; read_bytes];
        while let count @ 1.. = source.read(&mut buffer).unwrap() {
            text.extend(&buffer[..count]);
        }
        assert_eq!(text, "3🐍\u{fffd}뱀\u{fffd}뱀\u{fffd}".as_bytes(), "{read_bytes} a read");
    }
}

#[test]
fn endless_text_is_refused_at_the_limit() {
    let mut source = io::repeat(b' ').take(2 * TEXT_MAX_BYTES as u64);
    let first = GameReader::new(&mut source, Notation::Turns).next();
    assert!(matches!(first, Some(Err(ReadError::TooLong))));
    assert_eq!(source.limit(), TEXT_MAX_BYTES as u64 - 1);
    assert!(matches!(script::read_decoded(io::repeat(b' ')), Err(ReadError::TooLong)));
}
