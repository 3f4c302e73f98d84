//! `dummy-snake run`, and the replay of its rows. The Python tests drive the terminal.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::support::NO_SERVER;
use crate::support::program::{PROGRAM, assert_fails, run};
use crate::support::server::Server;
use crate::support::signals::{self, Signal, allow_ctrl_c};
use crate::support::{settings, started};

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    episode: u64,
    seed: u64,
    level: u64,
    steps: u64,
    apples: u32,
    ending: String,
    reward: f64,
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn stdout(line: &str) -> String {
    let (status, stdout, stderr) = run(&words(line), "");
    assert_eq!((status, &*stderr), (0, ""), "{line}");
    stdout
}

/// What a command prints, and what it writes to a file of this name.
fn with_out(line: &str, name: &str) -> (String, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    (stdout(&format!("{line} --out {}", path.display())), fs::read(path).unwrap())
}

fn rows(flags: &str) -> Vec<Row> {
    let (_, table) = with_out(&format!("run {flags}"), "rows.csv");
    csv::Reader::from_reader(&*table).deserialize().map(Result::unwrap).collect()
}

#[test]
fn threads_and_a_server_change_neither_the_summary_nor_the_rows() {
    let server = Server::tcp();
    for flags in [
        "random --episodes 30000 --actions absolute",
        "greedy --episodes 300 --size 7 --respawn --apples 3 --max-episode-steps 90",
        "cycle --episodes 200 --size 5 --levels 3,7 --format json",
        "expert --episodes 40 --size 6 --respawn --format json",
    ] {
        let line = format!("run --seed 9 --agent {flags}");
        let expected = with_out(&format!("{line} --threads 1"), "rows.csv");
        for way in ["--threads 2".into(), format!("--server {}", server.address)] {
            assert!(with_out(&format!("{line} {way}"), "rows.csv") == expected, "{line} {way}");
            assert_eq!(stdout(&format!("{line} {way}")), expected.0, "{line} {way}");
        }
    }
}

/// The steps of the episode with this seed, as `replay` shows them.
fn replayed_steps(flags: &str, seed: u64) -> u64 {
    let trace = stdout(&format!("replay {flags} --seed {seed} --trace"));
    trace.lines().filter(|line| line.contains("moves ")).count() as u64
}

#[test]
fn an_episode_depends_only_on_the_seed_of_its_row() {
    for agent in ["random", "greedy", "cycle", "expert"] {
        let flags = format!("--agent {agent} --size 6 --respawn");
        for row in rows(&format!("{flags} --episodes 6 --seed {}", u64::MAX)) {
            assert_eq!(replayed_steps(&flags, row.seed), row.steps, "{agent}");
        }
    }
}

#[test]
fn runs_from_neighbouring_seeds_share_no_episode_and_their_numbers_fit_json_and_int32() {
    let all = [0, 1, 2].map(|seed| rows(&format!("--agent greedy --seed {seed}")));
    assert_eq!(BTreeSet::from_iter(all.iter().flatten().map(|row| row.level)).len(), 3000);
    assert!(all.iter().flatten().all(|row| row.seed < 1 << 53 && row.level < 1 << 31));
}

#[test]
fn a_run_that_repeats_its_levels_has_no_interval() {
    let interval = |episodes| {
        let line = format!("run --agent greedy --levels 0,10 --episodes {episodes} --format json");
        serde_json::from_str::<Value>(&stdout(&line)).unwrap()["episode_steps"]["ci95"].as_f64()
    };
    assert!(interval(10).unwrap() > 2.0);
    assert_eq!((interval(11), interval(1000)), (None, None));
}

#[test]
#[cfg(unix)]
fn rows_written_to_stdout_are_whole_and_the_summary_goes_to_stderr() {
    use std::io::{self, Seek};
    let (line, mut file) =
        ("run --agent random --episodes 9 --seed 0", tempfile::tempfile().unwrap());
    let mut command = Command::new(PROGRAM);
    command.args(words(line)).args(words("--out /dev/stdout --force --out-format csv"));
    let piped = command.output().unwrap();
    let redirected = command.stdout(file.try_clone().unwrap()).output().unwrap();
    let (summary, rows) = with_out(line, "rows.csv");
    file.rewind().unwrap();
    assert_eq!(
        (io::read_to_string(file).unwrap().into_bytes(), piped.stdout),
        (rows.clone(), rows)
    );
    assert_eq!([piped.stderr, redirected.stderr], [summary.as_bytes(); 2]);
}

#[test]
fn a_request_to_stop_leaves_whole_rows_and_their_summary() {
    allow_ctrl_c();
    for signal in [Signal::CtrlC, Signal::Terminate] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.csv");
        let mut command = Command::new(PROGRAM);
        command.args(words("run --agent greedy --episodes 1000000000 --format json --out"));
        let mut child = command.arg(&path).stdout(Stdio::piped()).spawn().unwrap();
        while fs::read(&path).unwrap_or_default().len() < 1000 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(5));
        }
        signals::send(&child, signal);
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{signal:?}");
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        let rows = fs::read_to_string(&path).unwrap();
        assert!(rows.ends_with('\n'));
        assert_eq!(summary["episodes"], rows.lines().count() - 1);
    }
}

#[test]
fn levels_are_played_in_order() {
    let rows = rows("--agent random --episodes 7 --seed 4 --levels 10,3");
    assert_eq!(rows.iter().map(|row| row.level).collect::<Vec<_>>(), [10, 11, 12, 10, 11, 12, 10]);
}

#[test]
fn the_random_agent_plays_the_same_in_every_release() {
    // The first levels that these seeds draw from all 2^53.
    let steps = |actions| {
        let settings = settings!("levels": [0, 1u64 << 53]);
        let steps_of = |seed| {
            let level = started(&settings, seed).1.episode().level;
            replayed_steps(&format!("--agent random --actions {actions} --level {level}"), seed)
        };
        (0..16).map(steps_of).collect::<Vec<_>>()
    };
    let first = &rows("--agent random --episodes 1 --seed 0")[0];
    assert_eq!((first.seed, first.steps), (1962318699124923, 30));
    assert_eq!(steps("relative"), [12, 5, 2, 4, 5, 2, 1, 1, 1, 1, 1, 5, 6, 1, 3, 1]);
    assert_eq!(steps("absolute"), [2, 4, 28, 2, 17, 55, 5, 2, 7, 8, 9, 4, 4, 9, 1, 6]);
}

#[test]
fn without_a_seed_a_fresh_one_is_drawn_and_shown() {
    let line = "run --agent random --format json";
    let first = stdout(line);
    assert_ne!(stdout(line), first);
    let seed = &serde_json::from_str::<Value>(&first).unwrap()["seed"];
    assert_eq!(stdout(&format!("{line} --seed {seed}")), first);
}

#[test]
fn json_lines_hold_the_rows_of_the_csv_and_add_up_to_the_summary() {
    let flags = "--agent random --size 3 --apples 1 --seed 0 --max-idle-steps 5";
    let (summary, lines) = with_out(&format!("run {flags} --format json"), "rows.jsonl");
    let lines = String::from_utf8(lines).unwrap();
    let read: Vec<Row> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(read, rows(flags));
    assert_eq!(with_out(&format!("run {flags} --out-format json"), "rows").1, lines.as_bytes());

    let summary: Value = serde_json::from_str(&summary).unwrap();
    let sum = |of: fn(&Row) -> f64| read.iter().map(of).sum::<f64>();
    assert_eq!(summary["episodes"], 1000);
    assert_eq!(summary["steps"], sum(|row| row.steps as f64));
    assert_eq!(summary["mean_steps"], sum(|row| row.steps as f64) / 1000.0);
    assert_eq!(summary["mean_apples"], sum(|row| row.apples.into()) / 1000.0);
    assert_eq!(summary["mean_reward"], sum(|row| row.reward) / 1000.0);
    assert_eq!(summary["cleared"], summary["endings"]["cleared"]);
    for (ending, count) in summary["endings"].as_object().unwrap() {
        assert_eq!(*count, read.iter().filter(|row| row.ending == *ending).count(), "{ending}");
    }
}

#[test]
fn a_row_replays_as_a_trace_and_as_a_gif() {
    for (flags, levels, ending, caption) in [
        ("--agent cycle --size 4 --respawn", "", "cleared", ": cleared the board"),
        ("--agent expert --size 4 --respawn", "--levels 7,3", "cleared", ": cleared the board"),
        ("--agent greedy --size 5 --apples 2", "--levels 7,3", "cleared", ": cleared the board"),
        ("--agent cycle --size 6 --apples 0 --max-idle-steps 9", "", "timeout", ": timed out"),
        ("--agent random --actions absolute", "--levels 7,3", "wall", ": hit the wall"),
        ("--agent cycle --max-episode-steps 11", "", "running", ""),
    ] {
        for row in rows(&format!("{flags} {levels} --episodes 3 --seed 40")) {
            assert_eq!(row.ending, ending, "{flags}");
            let level = if levels.is_empty() { "" } else { &format!("--level {}", row.level) };
            let line = format!("replay {flags} --seed {} {level}", row.seed);
            let trace = stdout(&line);
            let end = format!("second {}{caption}, length {},", row.steps, row.apples + 1);
            assert!(trace.lines().last().unwrap().starts_with(&end), "{line}: {trace}");

            let (_, gif) = with_out(&format!("{line} --every 2"), "episode.gif");
            let frames = gif::DecodeOptions::new().read_info(&*gif).unwrap().into_iter();
            let delays: Vec<u16> = frames.map(|frame| frame.unwrap().delay).collect();
            let expected = (1 + row.steps.div_ceil(2) as usize, Some(&200));
            assert_eq!((delays.len(), delays.last()), expected, "{line}");
        }
    }
}

#[test]
fn only_a_forced_run_that_starts_replaces_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows.csv");
    fs::write(&path, "mine").unwrap();
    let full = Server::limited(dummy_snake::server::Limits { runs_max: 0, ..Default::default() });
    let line = format!("run --agent random --episodes 2 --out {}", path.display());
    for (flags, reason) in [
        (String::new(), "--force"),
        ("--force --size 1".into(), "size"),
        ("--force --threads 0".into(), "threads"),
        (format!("--force --server {}", full.address), "--runs-max"),
        (format!("--force --server {NO_SERVER}"), "cannot connect"),
    ] {
        assert_fails(&words(&format!("{line} {flags}")), "", 1, reason);
        assert_eq!(fs::read_to_string(&path).unwrap(), "mine", "{flags}");
    }
    stdout(&format!("{line} --force"));
    assert_eq!(fs::read_to_string(&path).unwrap().lines().count(), 3);
}

#[test]
fn bad_input_is_named_and_makes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    for (line, status, reason) in [
        ("run", 2, "--agent"),
        ("run --agent best", 2, "expert"),
        ("run --agent random --force", 2, "--out"),
        ("run --agent random --episodes 0 --out DIR/rows.csv", 1, "episodes must be from 1"),
        ("run --agent random --out DIR/rows.txt", 1, "--out-format"),
        ("run --agent random --out DIR/rows.parquet", 1, ".csv or .jsonl"),
        ("run --agent random --out DIR --force", 1, "folder"),
        ("run --agent cycle --size 1024 --respawn --out DIR/none/rows.csv", 1, "cannot write"),
        ("run --agent random --board DIR/none.txt", 1, "none.txt"),
        ("replay --agent random", 2, "--seed"),
        ("replay --agent random --seed 0 --levels 1,2", 1, "--level "),
        ("replay --size 5", 1, "--agent"),
    ] {
        let line = line.replace("DIR", folder.path().to_str().unwrap());
        assert_fails(&words(&line), "", status, reason);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
