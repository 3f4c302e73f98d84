//! `dummy-snake replay` and `dummy-snake board`. The Python tests drive the terminal.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use dummy_snake::game::{Board, Ending};
use dummy_snake::render::{Picture, Scene};
use dummy_snake::script::{self, Notation};

use crate::support::program::{PROGRAM, assert_fails, run};
use crate::support::{SHORT_GAME, settings, started};

const DOCS_GAME: &str = include_str!("../../docs/images/game.txt");

fn stdout(arguments: &[&str], stdin: &str) -> String {
    let (status, stdout, stderr) = run(arguments, stdin);
    assert_eq!((status, &*stderr), (0, ""));
    stdout
}

fn inside(folder: &tempfile::TempDir, name: &str) -> String {
    folder.path().join(name).display().to_string()
}

/// Circles in a corner, then runs into a wall.
fn circling(size: u16, turns: u32) -> String {
    (1..=turns).fold(format!("{size} 0 {turns}\n"), |text, after| text + &format!("{after} D\n"))
}

fn gif_of(game: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = inside(&folder, "game.gif");
    assert_eq!(stdout(&[&["replay", "--out", &path], flags].concat(), game), "");
    fs::read(path).unwrap()
}

/// What a viewer shows in each frame, and for how long.
fn decode(gif: &[u8]) -> Vec<(Vec<u8>, u16)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let decoder = options.read_info(gif).unwrap();
    let side = usize::from(decoder.width());
    let mut canvas = vec![0; 3 * side * side];
    let show = |frame: gif::Frame| {
        assert_eq!(frame.dispose, gif::DisposalMethod::Keep);
        let [top, left, width] = [frame.top, frame.left, frame.width].map(usize::from);
        for (index, rgba) in frame.buffer.chunks(4).enumerate().filter(|(_, rgba)| rgba[3] > 0) {
            let at = (top + index / width) * side + left + index % width;
            canvas[3 * at..][..3].copy_from_slice(&rgba[..3]);
        }
        (canvas.clone(), frame.delay)
    };
    decoder.into_iter().map(Result::unwrap).map(show).collect()
}

#[test]
fn the_trace_is_what_the_docs_show_and_the_default_in_a_pipe() {
    let page = include_str!("../../docs/replay.md");
    let game = page.split("echo '").nth(1).unwrap().split('\'').next().unwrap();
    let shown = page.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(stdout(&["replay", "--trace"], game), shown);
    assert_eq!(stdout(&["replay"], game), shown);
}

#[test]
fn a_replay_ends_in_the_second_of_the_score() {
    for game in [SHORT_GAME, DOCS_GAME, "5 0 1 0 L", "5 0 2 0 D 1 D", "1024 0 0", &circling(2, 9)] {
        let score = script::parse_game(game.as_bytes(), Notation::Turns).unwrap().score();
        let what = if score.ending == Ending::Wall { "the wall" } else { "its body" };
        let trace = stdout(&["replay"], game);
        let caption = format!("second {}: hit {what}, length {}", score.seconds, score.length);
        assert!(trace.lines().last().unwrap().starts_with(&caption), "{trace}");
        assert_eq!(trace.matches("XX").count(), 1);
    }
}

#[test]
fn a_script_in_any_notation_plays_on_a_board() {
    let folder = tempfile::tempdir().unwrap();
    let board = inside(&folder, "board.txt");
    fs::write(&board, "\u{feff}4\r\n1\r\n1 3").unwrap();
    for (moves, script) in [("turns", "2 D"), ("relative", "SSR"), ("absolute", "RRD")] {
        let trace = stdout(&["replay", "--board", &board, "--moves", moves], script);
        assert_eq!(trace, stdout(&["replay"], SHORT_GAME));
    }
    assert_fails(&["replay", "--board", &board], "2 Q", 1, "stdin: line 1, column 3");
    assert_fails(&["replay", "--board", "-"], SHORT_GAME, 1, "both be stdin");
}

#[test]
fn one_of_many_games_must_be_picked() {
    let games = format!("{DOCS_GAME}{SHORT_GAME}");
    assert_eq!(stdout(&["replay", "--game", "2"], &games), stdout(&["replay"], SHORT_GAME));
    assert_fails(&["replay"], &games, 1, "--game N");
    assert_fails(&["replay", "--game", "3"], &games, 1, "the last is game 2");
    assert_fails(&["replay", "--game", "0"], &games, 2, "--game");
}

#[test]
fn a_bad_game_gets_the_error_of_the_reader() {
    for game in ["", "4\n1\n9 9\n0\n", "4 0 0\nans: 4"] {
        let error = script::GameReader::new(game.as_bytes(), Notation::Turns).next().unwrap();
        let message = format!("error: stdin: {}\n", error.unwrap_err());
        assert_eq!(run(&["replay"], game), (1, String::new(), message));
    }
}

#[test]
fn a_trace_is_quiet_on_a_closed_pipe() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, circling(4, 100_000)).unwrap();
    let mut command = Command::new(PROGRAM);
    command.arg("replay").arg(file.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn each_frame_of_a_gif_is_the_whole_picture_of_its_second() {
    // The frames of a sweep have long gaps, and more strings than GIF's table holds.
    let sweep = |size: u32, apples: u32| {
        let board = stdout(
            &["board", "--level=0", &format!("--size={size}"), &format!("--apples={apples}")],
            "",
        );
        run(&["solve", "--time-limit=0"], &board).1
    };
    let (small, large) = (sweep(18, 200), sweep(700, 100_000));
    let games = [(DOCS_GAME, 1), (DOCS_GAME, 7), ("2 0 1 0 L", 1), ("1024 1 1 2 1 3 L", 1)];
    for (text, every) in games.into_iter().chain([(&*small, 90), (&*large, 100_000)]) {
        let game = script::parse_game(text.as_bytes(), Notation::Turns).unwrap();
        let picture = Picture::for_viewing(game.layout.size());
        let draw = |board: &Board, ending| {
            let mut pixels = vec![0; 3 * picture.side().pow(2)];
            picture.draw_rgb(Scene { board, ending }, &mut pixels);
            (pixels, if ending == Ending::Running { 10 } else { 200 })
        };
        let mut board = Board::from(&game.layout);
        let mut expected = vec![draw(&board, Ending::Running)];
        let mut turns = game.script.turns().iter().peekable();
        for _ in 0..game.score().seconds {
            let due = turns.next_if(|turn| u64::from(turn.after) == board.time());
            let outcome =
                board.advance(due.map_or(board.heading(), |due| board.heading().turned(due.turn)));
            if board.time() % every == 0 || outcome.ending().is_crash() {
                expected.push(draw(&board, outcome.ending()));
            }
        }
        let gif = gif_of(text, &["--fps", "10", "--every", &every.to_string()]);
        assert!(decode(&gif) == expected, "{text:.40}");
    }
}

#[test]
fn a_long_game_on_a_large_board_makes_a_small_gif() {
    assert!(gif_of(&circling(1024, 4995), &[]).len() < 200_000);
}

#[test]
fn a_game_that_is_too_long_is_refused_with_a_pace_that_fits() {
    let (folder, game) = (tempfile::tempdir().unwrap(), circling(200, 12_000));
    let path = inside(&folder, "game.gif");
    assert_fails(&["replay", "--out", &path, "--every", "2"], &game, 1, "with --every 3,");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    assert!(gif_of(&game, &["--every", "3"]).starts_with(b"GIF89a"));
}

#[test]
fn only_a_forced_run_that_succeeds_replaces_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = inside(&folder, "game.gif");
    fs::write(&path, "mine").unwrap();
    assert_fails(&["replay", "--out", &path], SHORT_GAME, 1, "--force");
    assert_fails(&["replay", "--out", &path, "--force"], "4 1", 1, "line 1");
    assert_fails(&["replay", "--out", &inside(&folder, "no/a.gif")], SHORT_GAME, 1, "no/a.gif");
    assert_fails(&["replay", "--out", &inside(&folder, "a.mp4")], SHORT_GAME, 1, "name a .gif");
    assert_fails(&["replay", "--out", &inside(&folder, ""), "--force"], SHORT_GAME, 1, "folder");
    assert_eq!(fs::read(&path).unwrap(), b"mine");
    stdout(&["replay", "--out", &path, "--force"], SHORT_GAME);
    assert_eq!(fs::read(&path).unwrap(), gif_of(SHORT_GAME, &[]));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_replaced_file_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = inside(&folder, "game.gif");
    fs::write(&path, "mine").unwrap();
    for mode in [0o600, 0o666] {
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        stdout(&["replay", "--out", &path, "--force"], SHORT_GAME);
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
#[cfg(windows)]
fn a_file_that_another_program_holds_stays_whole_and_no_draft_is_left() {
    use std::os::windows::fs::OpenOptionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = inside(&folder, "game.gif");
    fs::write(&path, "mine").unwrap();
    let held = fs::File::options().read(true).share_mode(0).open(&path).unwrap();
    assert_fails(&["replay", "--out", &path, "--force"], SHORT_GAME, 1, "cannot write");
    drop(held);
    assert_eq!(fs::read(&path).unwrap(), b"mine");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_device_is_written_to_and_not_replaced() {
    let device = if cfg!(windows) { "NUL" } else { "/dev/stdout" };
    let mut command = Command::new(PROGRAM);
    command.args(["replay", "--agent", "random", "--seed", "0", "--force", "--out", device]);
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), str::from_utf8(&output.stderr)), (Some(0), Ok("")));
    assert_eq!(output.stdout.starts_with(b"GIF89a"), cfg!(unix));
}

#[test]
fn one_script_of_a_file_of_many_is_picked_as_a_game_is() {
    let folder = tempfile::tempdir().unwrap();
    let board = inside(&folder, "board.txt");
    fs::write(&board, "4 0").unwrap();
    let (flags, scripts) = (["replay", "--board", &board, "--moves", "absolute"], "RR\nRD\n");
    assert_fails(&flags, scripts, 1, "--lines each");
    assert_fails(&[&flags[..], &["--lines", "each"]].concat(), scripts, 1, "--game N");
    let second = [&flags[..], &["--lines", "each", "--game", "2"]].concat();
    assert_eq!(stdout(&second, scripts), stdout(&flags, "RD"));
}

#[test]
fn the_gif_in_the_readme_is_what_the_command_makes() {
    let committed = fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/images/game.gif"));
    assert!(decode(&committed.unwrap()) == decode(&gif_of(DOCS_GAME, &[])), "see docs/replay.md");
}

#[test]
fn board_prints_the_level_that_an_env_plays() {
    for (flags, settings) in [
        (&[][..], settings!("levels": [7, 1])),
        (&["--size", "5", "--apples", "24"], settings!("size": 5, "apples": 24, "levels": [7, 1])),
        (&["--respawn"], settings!("respawn": true, "levels": [7, 1])),
    ] {
        let command = [&["board", "--level", "7"], flags].concat();
        let text = stdout(&command, "");
        let game = script::parse_game(text.as_bytes(), Notation::Turns).unwrap();
        assert_eq!(
            Board::from(&game.layout).state(),
            started(&settings, 0).1.episode().board.state()
        );
        let drawing = stdout(&[&command[..], &["--show"]].concat(), "");
        assert!(stdout(&["replay"], &text).starts_with(&(drawing + "\n1: ")));
    }
    assert_fails(&["board", "--level", "-1"], "", 1, "level must be from 0");
    assert_fails(&["board", "--level", "0", "--size", "2", "--apples", "4"], "", 1, "0 to 3");
}
