//! What `score` accepts, and how it refuses the rest.

use serde_json::json;

use crate::support::scoring::Desk;

const BOARD: &str = "6\n2\n1 3\n3 4\n";
/// Right to (1, 4), down to (3, 4), and right into the wall.
const TURNS: &str = "2\n3 D\n5 L\n";

/// The text as people save and type it.
fn forms(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    let typed = [
        ("clean", clean.into()),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("BOM", marked.clone()),
        ("no final newline", clean.trim_end().into()),
        ("blank lines", format!("\n\n{}", clean.replace('\n', "\n \n\n"))),
        ("tabs", clean.replace(' ', "\t")),
        ("commas", clean.replace(' ', ",")),
        ("only commas", clean.replace([' ', '\n'], ",")),
        ("trailing spaces", clean.replace('\n', "  \n")),
        ("no-break spaces", clean.replace(' ', "\u{a0}").replace('\n', "\u{a0}\n")),
        ("one line", clean.replace('\n', " ")),
        ("lower case", clean.to_lowercase()),
        ("R for right", clean.replace("3 D", "3 R")),
        ("comments", format!("# 뱀 7 D\n{}# ans: 20", clean.replace('\n', "# 1 L\n"))),
    ];
    let saved = [
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("a comment in a legacy encoding", [b"# \xB9\xEC\n", clean.as_bytes()].concat()),
    ];
    typed.into_iter().map(|(name, text)| (name, text.into())).chain(saved).collect()
}

#[test]
fn every_saved_and_typed_form_gives_the_clean_score() {
    let desk = Desk::new();
    desk.save("board", BOARD);
    for (flags, clean, games) in [
        ("", format!("{BOARD}{TURNS}"), 1),
        ("", format!("{BOARD}{TURNS}").repeat(3), 3),
        (" --moves relative", format!("{BOARD}6\nSSS RSL\n"), 1),
        (" --board board", TURNS.into(), 1),
        (" --board board", "3 D\n5 L\n".into(), 1),
        (" --board board --moves relative --lines join", "S S S\nRSL\n".into(), 1),
        (" --board board --moves absolute", "6\nRRR DD\nR\n".into(), 1),
        (" --board board --moves absolute", "R\nR\nR\nD\nD\nR\n".into(), 1),
    ] {
        for (name, text) in forms(&clean) {
            let objects = desk.save("in", text).objects(&format!("in{flags}"));
            let expected = (1..=games).map(|game| {
                json!({"file": "in", "game": game, "seconds": 8, "ending": "wall", "length": 3,
                       "apples_eaten": 2, "cleared_at": 5})
            });
            assert_eq!(objects, expected.collect::<Vec<_>>(), "{name} of {clean:?}");
        }
    }
}

/// Each case is a text, its line and column, the offending text, and words of what was expected.
#[track_caller]
fn assert_refusals(flags: &str, cases: &[(&str, u64, u64, &str, &str)]) {
    let desk = Desk::new();
    desk.save("board", BOARD);
    for (text, line, column, found, words) in cases {
        let (status, stdout, stderr) = desk.save("in", text).score(&format!("in{flags}"));
        assert_eq!((status, &*stdout), (1, "error\n"), "{text:?}");
        let found =
            if found.is_empty() { "the end of the input".into() } else { format!("`{found}`") };
        let start = format!("error: in: line {line}, column {column}: found {found}, expected ");
        assert!(stderr.starts_with(&start) && stderr.contains(words), "{text:?}: {stderr}");
    }
}

#[test]
fn a_bad_game_is_refused_with_its_place_and_cause() {
    assert_refusals(
        "",
        &[
            ("", 1, 1, "", "the board size"),
            ("# nothing\n", 2, 1, "", "the board size"),
            ("6\n1\n1 3\n3 4\n1\n3 D\n", 4, 1, "3 4", "one apple too many"),
            ("6\n2\n1 3\n1\n4 D\n", 5, 3, "D", "an apple may be missing"),
            ("6\n1\n1 3\n3 D\n", 4, 1, "3 D", "the number of turns L first"),
            ("6\n0\n1\n3 D\n5 L\n", 5, 1, "5 L", "one turn more than L says"),
            ("6\n0\n2\n3 D\n", 5, 1, "", "turn 2 of 2"),
            ("6\n0\n1\n3 D\nans: 20\n", 5, 1, "ans:", "expected answer"),
            ("6\n0\n1\n3 D -> 20\n", 4, 5, "->", "expected answer"),
            ("6\n0\n1\n3 D\n20\n", 5, 1, "20", "expected answer"),
            ("6\n0\n1\n3 D\n20\n6\n0\n0\n", 7, 1, "0", "expected answer"),
            ("6\n0\n2\n3 D\n3 L\n", 5, 1, "3 L", "above 3"),
            ("6\r0\r2\r3 D\r\n2 L\r", 5, 1, "2 L", "above 3"),
            ("6\n1\n1 1\n0\n", 3, 1, "1 1", "where the snake starts"),
            ("6\n2\n2 2\n2 2\n0\n", 4, 1, "2 2", "has none yet"),
            ("6\n1\n2\u{a0}7\n0\n", 3, 3, "7", "from 1 to 6"),
            ("6\n0\n1\n1,200 D\n", 4, 1, "1,200", "thousands separator"),
            ("6\n0\n1,200 D\n", 3, 1, "1,200", "thousands separator"),
            ("6\n0\n1\n-3 D\n", 4, 1, "-3", "the time X"),
            ("6\n0\n1\n3.0 D\n", 4, 1, "3.0", "the time X"),
            ("6\n0\n3\nRDD\n", 4, 1, "RDD", "set moves"),
            ("3 D\n5 L\n", 1, 3, "D", "give a board"),
            ("6\0\n\0", 1, 1, "6\\0", "UTF-16 with a byte order mark"),
            ("6\x1b[2J 0 0", 1, 1, "6\\u{1b}[2J", "the board size"),
        ],
    );
}

#[test]
fn a_bad_script_is_refused_with_its_place_and_cause() {
    assert_refusals(
        " --board board",
        &[
            ("", 1, 1, "", "write 0"),
            ("1,200 D", 1, 1, "1,200", "thousands separator"),
            ("1\u{202f}200 D", 1, 1, "1\\u{202f}200", "thousands separator"),
            ("3 X", 1, 3, "X", "L (left) or D (right) for turn 1"),
            ("1\n3 D\n5 L", 3, 1, "5", "check the number of turns"),
            ("3 D\n20\n", 2, 1, "20", "L or D after it"),
            ("RRDD", 1, 1, "RRDD", "set moves"),
            ("6\n0\n1\n3 D", 3, 1, "1", "a whole game"),
        ],
    );
}

#[test]
fn a_notation_takes_only_its_own_letters() {
    assert_refusals(" --board board --moves relative", &[("SSDS", 1, 1, "SSDS", "S, L or R")]);
    assert_refusals(" --board board --moves absolute", &[("RRS", 1, 1, "RRS", "U, R, D or L")]);
    assert_refusals(
        " --moves relative",
        &[
            ("6\n0\n2\nSSR", 4, 1, "SSR", "at most 2 moves"),
            ("6\n0\n4\nSSR", 4, 4, "", "move 4 of 4"),
            ("6\n0\n2 2\n1\nS", 3, 1, "2 2", "one apple too many"),
        ],
    );
}

#[test]
fn a_number_past_a_limit_is_refused_before_anything_is_made_for_it() {
    assert_refusals(
        "",
        &[
            ("1 0 0", 1, 1, "1", "from 2 to 1024"),
            ("1025 0 0", 1, 1, "1025", "from 2 to 1024"),
            ("18446744073709551622 0 0", 1, 1, "18446744073709551622", "from 2 to 1024"),
            ("2 4", 1, 3, "4", "from 0 to 3"),
            ("1024 1048576", 1, 6, "1048576", "from 0 to 1048575"),
            ("6 0 10000001", 1, 5, "10000001", "from 0 to 10000000"),
            ("6 0 10000000", 1, 13, "", "turn 1 of 10000000"),
            ("6 0 1 4294967296 D", 1, 7, "4294967296 D", "at most 4294967295"),
        ],
    );
}

#[test]
fn numbers_at_the_limits_are_played() {
    let text = "1024 0 0\n2 3 1 2 2 2 2 1 0\n6 0 1 4294967295 D\n6 0 1 0 L\n";
    assert_eq!(Desk::new().save("in", text).score("in").1, "1024\n2\n6\n1\n");
}

#[test]
fn a_script_has_at_most_ten_million_moves() {
    let desk = Desk::new();
    desk.save("board", BOARD).save("a", "S".repeat(10_000_000)).save("b", "S".repeat(10_000_001));
    let (_, stdout, stderr) = desk.score("--board board --moves relative a b");
    assert_eq!(stdout, "6\nerror\n");
    assert!(stderr.contains("b: line 1, column 10000001") && stderr.contains("at most 10000000"));
}

#[test]
fn a_bad_shared_board_stops_the_command() {
    let desk = Desk::new();
    let (status, stdout, stderr) = desk.save("b", "6\n1\n1 1").save("s", "0").score("--board b s");
    assert_eq!((status, &*stdout), (1, ""));
    assert!(stderr.starts_with("error: b: line 3, column 1"), "{stderr}");
}

#[test]
fn several_lines_of_moves_are_refused_until_the_user_says_what_they_are() {
    let desk = Desk::new();
    desk.save("board", "6 4 1 2 3 4 5 6 6 5");
    for (moves, text, each, joined) in [
        ("absolute", "RR\nRRRDDDDRRDL\nDD\n", "6\n16\n6\n", "10\n"),
        ("absolute", "# ann\rRR\r\rRRRDDDDRRDL # bob\rDD", "6\n16\n6\n", "10\n"),
        ("turns", "1 D 2 L\n4 D 7 L\n", "7\n9\n", "10\n"),
    ] {
        let flags = format!("in --board board --moves {moves}");
        let (status, stdout, stderr) = desk.save("in", text).score(&flags);
        assert_eq!((status, &*stdout), (1, "error\n"));
        assert!(stderr.contains("--lines each") && stderr.contains("--lines join"), "{stderr}");
        assert_eq!(desk.score(&format!("{flags} --lines each")).1, each);
        assert_eq!(desk.score(&format!("{flags} --lines join")).1, joined);
    }
}

#[test]
fn a_bad_line_costs_no_other_its_score_and_is_named() {
    let desk = Desk::new();
    desk.save("board", BOARD).save("in", "3 D 5 L\n\n  3 X\n1 D\n");
    assert!(desk.score("in --board board").2.contains("line 3, column 5"));
    let objects = desk.objects("in --board board --lines each");
    let fields = |name: &str| Vec::from_iter(objects.iter().map(|object| object[name].as_u64()));
    assert_eq!(fields("line"), [Some(1), Some(3), Some(4)]);
    assert_eq!(fields("seconds"), [Some(8), None, Some(7)]);
    assert!(objects[1]["error"].as_str().unwrap().starts_with("line 3, column 5"));
}

#[test]
fn text_stays_text_where_a_spreadsheet_splits_on_semicolons() {
    let desk = Desk::new();
    desk.save("a;=1+1;", r#"{"id": "b; @x;\"-1;007;fine", "game": "2 0 0"}"#);
    let row = desk.score("a;=1+1; --format csv").1.lines().nth(1).unwrap().to_owned();
    assert_eq!(row, r#"a;'=1+1;,1,1,"b;' @x;'""-1;'007;fine",2,wall,1,0,,"#);
}
