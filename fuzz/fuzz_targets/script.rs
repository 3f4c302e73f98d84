//! Any bytes as a saved file, through every reader of games, boards, scripts and rows.
//!
//! The first byte picks the notation, the second a place to cut the text, and the rest is the file.

#![no_main]

use std::io::{Cursor, Read};

use dummy_snake::game::{Board, Layout};
use dummy_snake::scoring::input::{self, RowReader};
use dummy_snake::scoring::{Entry, Scorer};
use dummy_snake::script::{self, Game, GameReader, Lines, Notation, ReadError};

/// How much a [`GameReader`] reads before it first parses.
const FIRST_WINDOW_BYTES: usize = 4 << 10;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [notation, cut, saved @ ..] = input else { return };
    let notation =
        [Notation::Turns, Notation::Relative, Notation::Absolute][usize::from(notation % 3)];
    let cut = usize::from(*cut);

    let text = decode(saved, cut);
    let games = read_games(&text, notation, cut);
    games.iter().flatten().for_each(check_game);
    if let Ok(game) = script::parse_game(&text, notation) {
        if notation == Notation::Turns {
            assert_eq!(script::parse_board(&text).as_ref(), Ok(&game.layout));
        }
        assert_eq!(games, [Ok(game)]);
    }
    if let Ok(layout) = script::parse_board(&text) {
        check_game(&Game { layout, script: Default::default() });
    }

    let board = Layout::new(5, [(1, 2), (1, 3), (2, 3), (2, 2), (5, 5)]).unwrap();
    for board in [None, Some(board)] {
        for lines in [None, Some(Lines::Each)] {
            score_as_entries(&text, cut, &Scorer { board: board.clone(), notation, lines });
        }
    }
});

fn decode(saved: &[u8], cut: usize) -> Vec<u8> {
    let whole = script::read_text(saved).unwrap();
    let (first, second) = saved.split_at(cut.min(saved.len()));
    assert_eq!(script::read_text(first.chain(second)).unwrap(), whole, "a short read matters");
    whole
}

/// The games of a text and the place of its error, wherever the reader's window ends.
fn read_games(text: &[u8], notation: Notation, cut: usize) -> Vec<Result<Game, script::Position>> {
    let [whole, chunked] = [2, FIRST_WINDOW_BYTES - cut].map(|comment_bytes| {
        let comment = [&b"#".repeat(comment_bytes - 1), &b"\n"[..]].concat();
        let place = |error| match error {
            ReadError::Parse(error) => error.position,
            other => panic!("{other}"),
        };
        let games = GameReader::new(comment.as_slice().chain(text), notation);
        games.map(|game| game.map_err(place)).collect::<Vec<_>>()
    });
    assert_eq!(whole, chunked, "the end of the window matters");
    whole
}

fn check_game(game: &Game) {
    let printed = game.to_string();
    assert_eq!(script::parse_game(printed.as_bytes(), Notation::Turns).as_ref(), Ok(game));

    let score = game.score();
    // A fresh board costs its whole area.
    if game.layout.size() > 64 {
        return;
    }
    let (mut board, mut turns) = (Board::from(&game.layout), game.script.turns().iter().peekable());
    let ending = loop {
        let turn = turns.next_if(|turn| u64::from(turn.after) == board.time());
        let heading = turn.map_or(board.heading(), |turn| board.heading().turned(turn.turn));
        let outcome = board.advance(heading);
        if outcome.ending().is_crash() {
            break outcome.ending();
        }
    };
    assert_eq!((score.seconds, score.length, score.ending), (board.time(), board.length(), ending));
}

/// The entries of a file that arrives in two reads.
fn read_file(text: &[u8], cut: usize, scorer: &Scorer) -> Vec<Entry<'static>> {
    let (first, second) = text.split_at(cut.min(text.len()));
    let file = Cursor::new(first.to_vec()).chain(Cursor::new(second.to_vec()));
    let mut reader = RowReader::new(scorer);
    let items = input::items("file".into(), Ok(Box::new(file)), scorer).flatten().take(8);
    items.map(|mut item| item.read(&mut reader).1).collect()
}

fn score_as_entries(text: &[u8], cut: usize, scorer: &Scorer) {
    let mut entries = read_file(text, cut, scorer);
    assert!(!entries.is_empty(), "a file has no result");
    entries.extend([Entry::Text(text.into()), Entry::Actions(text.into())]);
    let count = entries.len();

    let mut answered = Vec::new();
    for (index, verdict) in scorer.score_batch(entries) {
        answered.push(index);
        if let Err(error) = verdict {
            let message = error.to_string();
            assert!(!message.contains(char::is_control), "unsafe to print: {message:?}");
        }
    }
    answered.dedup();
    assert!(answered.into_iter().eq(0..count), "an entry has no verdict");
}
