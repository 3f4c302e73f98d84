//! `score` on many inputs: folders, JSON Lines, output formats and streaming.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::program::PROGRAM;
use crate::support::scoring::Desk;

fn column(objects: &[Value], field: &str) -> Value {
    objects.iter().map(|object| object[field].clone()).collect()
}

#[test]
fn a_score_is_withheld_until_the_next_game_parses() {
    let (status, stdout, _) = Desk::new().save("in", "4 0 0\n5 0 0\n6 0 x\n7 0 0").score("in");
    assert_eq!((status, &*stdout), (1, "4\nerror\n"));
}

#[test]
fn plain_output_keeps_a_line_for_each_bad_file() {
    let desk = Desk::new();
    desk.save("a", "4 0 0").save("bad", "x").save("empty.jsonl", "\n").save("c", "5 0 0");
    let (status, stdout, stderr) = desk.score("a bad absent empty.jsonl c");
    assert_eq!((status, &*stdout), (1, "4\nerror\nerror\nerror\n5\n"));
    let named: Vec<_> = stderr.lines().map(|line| line.split(": ").nth(1).unwrap()).collect();
    assert_eq!(named, ["bad", "absent", "empty.jsonl"]);
}

#[test]
fn a_folder_is_read_by_name_without_hidden_files_or_the_board() {
    let desk = Desk::new();
    desk.save("f/c", "0").save("f/a", "0 L").save("f/b/x", "1 D").save("f/board", "4 0");
    desk.save("f/.DS_Store", "x").save("f/.git/x", "x").save("hidden/.x", "x");
    let objects = desk.objects("--board f/board f");
    let files =
        ["f/a", "f/b/x", "f/c"].map(|file| file.replace('/', std::path::MAIN_SEPARATOR_STR));
    assert_eq!(column(&objects, "file"), json!(files));
    assert_eq!(column(&objects, "seconds"), json!([1, 5, 4]));
    assert!(desk.score("hidden").2.contains("no files to score"));
}

#[test]
fn json_lines_take_a_game_in_any_form_and_return_its_id() {
    let lines = [
        json!({"id": "a", "game": "4 1 1 3 1 2 D"}),
        json!({"id": 7, "board": "4 1 1 3", "script": "2 D"}),
        json!({"id": [1, {"k": true}], "size": 4, "apples": [[1, 3]], "turns": [[2, "r"]]}),
        json!({"script": "RRD", "moves": "absolute"}),
    ];
    let text: String =
        lines.iter().map(|line| format!("\u{feff}{line}\u{a0}\r\n\u{a0}\n")).collect();
    let desk = Desk::new();
    let objects = desk.save("board", "4 1 1 3").save("in", text).objects("--board board in");
    assert_eq!(column(&objects, "id"), column(&lines, "id"));
    assert_eq!(column(&objects, "line"), json!([1, 3, 5, 7]));
    assert_eq!(column(&objects, "seconds"), json!([6, 6, 6, 6]));
    assert_eq!(column(&objects, "cleared_at"), json!([2, 2, 2, 2]));
}

#[test]
fn a_bad_json_line_loses_no_other() {
    let desk = Desk::new();
    for (line, id, words) in [
        ("Here are the games:", None, "expected a JSON object"),
        (r#"{"id": 1, "game": "4 0"#, Some(1), "EOF"),
        (r#"{"id": 1, "game": "4 0 0", "move": "relative"}"#, Some(1), "`move` looks like"),
        (r#"{"id": 1, "game": "4 0 0", "game": "5 0 0"}"#, Some(1), "`game` is given twice"),
        (r#"{"id": 1, "game": "4 0 0 5 0 0"}"#, Some(1), "in `game`, line 1, column 7"),
        (r#"{"id": 1, "game": "4 0 0", "board": "5 0"}"#, Some(1), "`game` alone"),
        (r#"{"id": 1, "script": "0"}"#, Some(1), "no --board"),
        (r#"{"id": 1, "size": 4, "turns": []}"#, Some(1), "both `size` and `apples`"),
        (r#"{"id": 1, "board": "4 0"}"#, Some(1), "`script` is empty or missing"),
        (
            r#"{"id": 1, "board": "4 0", "turns": [[1.5, "D"]]}"#,
            Some(1),
            "`1.5`, expected an integer",
        ),
        (r#"{"id": 1, "board": "4 0", "turns": [[1, "S"]]}"#, Some(1), "turns[0]"),
        (r#"{"id": 1, "board": "4 0", "turns": [[1, "D"], [1, "L"]]}"#, Some(1), "turns[1]"),
    ] {
        let objects = desk.save("in", format!("{line}\n{{\"game\": \"9 0 0\"}}")).objects("in");
        assert_eq!(column(&objects, "seconds"), json!([null, 9]), "{line}");
        assert_eq!(objects[0]["id"], json!(id));
        let error = objects[0]["error"].as_str().unwrap();
        assert!(error.starts_with("line 1") && error.contains(words), "{error}");
    }
    let (status, stdout, _) = desk.save("a.jsonl", "x\ny\n{\"game\": \"9 0 0\"}").score("a.jsonl");
    assert_eq!((status, &*stdout), (1, "error\nerror\n9\n"));
}

#[test]
fn csv_ids_and_file_names_stay_text() {
    let cases = [
        (json!("kim, \"j\""), "kim, \"j\""),
        (json!("=1+1"), "'=1+1"),
        (json!("@a"), "'@a"),
        (json!("007"), "'007"),
        (json!("1e5"), "'1e5"),
        (json!("3-4"), "'3-4"),
        (json!("MAR1"), "'MAR1"),
        (json!("true"), "'true"),
        (json!("a\nb"), "a\\nb"),
        (json!(42), "42"),
        (json!(12345678901234567890_u64), "'12345678901234567890"),
    ];
    let lines = cases.iter().map(|(id, _)| json!({"id": id, "game": "4 0 0"}).to_string() + "\n");
    let (_, stdout, _) = Desk::new().save("01", lines.collect::<String>()).score("01 --format csv");
    assert!(
        stdout
            .starts_with("file,game,line,id,seconds,ending,length,apples_eaten,cleared_at,error\n")
    );
    let rows: Vec<_> = csv::Reader::from_reader(stdout.as_bytes()).into_records().collect();
    assert_eq!(rows.len(), cases.len());
    for ((row, (_, cell)), number) in rows.into_iter().zip(cases).zip(1..) {
        let number = &*format!("{number}");
        assert_eq!(row.unwrap(), vec!["'01", number, number, cell, "4", "wall", "1", "0", "", ""]);
    }
}

#[test]
fn results_keep_their_order_on_any_number_of_threads() {
    let sizes = || (0..30_000).map(|game| 2 + game % 97);
    let desk = Desk::new();
    desk.save("a", sizes().map(|size| format!("{size} 0 0\n")).collect::<String>());
    desk.save(
        "b",
        sizes().map(|size| format!("{{\"game\": \"{size} 0 0\"}}\n")).collect::<String>(),
    );
    let expected = sizes().map(|size| format!("{size}\n")).collect::<String>().repeat(2);
    for threads in [1, 2, 7] {
        assert!(desk.score(&format!("a b --threads {threads}")).1 == expected);
    }
}

#[test]
fn scores_come_before_stdin_ends_and_a_closed_pipe_is_quiet() {
    for game in ["4 0 0\n", "{\"game\": \"4 0 0\"}\n"] {
        let mut command = Command::new(PROGRAM);
        command.arg("score").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (done, finished) = mpsc::channel();
        // It feeds games until the program has gone, so stdin never ends.
        thread::spawn(move || while stdin.write_all(game.repeat(1000).as_bytes()).is_ok() {});
        thread::spawn(move || {
            let first = BufReader::new(stdout).lines().next();
            done.send((first, child.wait_with_output()))
        });
        let (first, output) = finished.recv_timeout(Duration::from_secs(120)).unwrap();
        let output = output.unwrap();
        assert_eq!(first.unwrap().unwrap(), "4");
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    }
}

#[test]
fn after_a_failure_no_thread_starts_another_batch() {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use dummy_snake::scoring::{BATCH_WEIGHT, Entry, Scorer};

    let attempts = AtomicUsize::new(0);
    let entries = (0..100).map(|_| Entry::Actions(vec![0; 4 * BATCH_WEIGHT].into()));
    let fail = |_: Vec<Entry>| Err::<Vec<(usize, ())>, _>(attempts.fetch_add(1, SeqCst));
    assert!(Scorer::default().score_all(2, entries, fail, |_| Ok(())).is_err());
    assert!(attempts.into_inner() <= 2);
}

#[test]
fn a_slow_producer_gets_its_scores_while_it_waits() {
    // A judge's game waits for the text after it, which may show that its counts are wrong.
    let games = format!("4\n0\n0\n5 0 0\n6 0 0 #{}\n", " ".repeat(64));
    let lines = ["{\"game\": \"4 0 0\"}\n\n{\"ga", "me\": \"5 0 0\"}\n"];
    for talk in [[(lines[0], "4"), (lines[1], "5")], [(&games, "4"), ("", "5")]] {
        let mut command = Command::new(PROGRAM);
        command.arg("score").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (printed, scores) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(stdout).lines().try_for_each(|line| printed.send(line))
        });
        for (text, score) in talk {
            stdin.write_all(text.as_bytes()).unwrap();
            assert_eq!(scores.recv_timeout(Duration::from_secs(120)).unwrap().unwrap(), score);
        }
        drop(stdin);
        assert!(child.wait().unwrap().success());
    }
}
