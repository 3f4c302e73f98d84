//! The `dummy-snake` program itself.

use dummy_snake::env::InfoColumn::Time;

use crate::support::SHORT_GAME;
use crate::support::program::{Serving, assert_fails, run};

#[test]
fn serve_prints_its_real_port_and_keeps_it() {
    let serving = Serving::start("127.0.0.1:0");
    assert_ne!(serving.address.strip_prefix("127.0.0.1:").unwrap(), "0");
    assert_fails(&["serve", "--listen", &serving.address], "", 1, "give another --listen");
    assert_eq!(serving.pool().step(&[0]).unwrap().0.info[Time], [1]);
}

#[test]
fn sigterm_ends_the_server_with_an_idle_stream_open() {
    let mut serving = Serving::start("127.0.0.1:0");
    let _idle = serving.pool();
    assert_eq!(serving.terminate(), Some(0));
}

#[test]
fn serve_takes_over_the_socket_of_a_killed_server_and_removes_it_at_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s.sock");
    let address = format!("unix:{}", path.display());
    drop(Serving::start(&address));
    assert!(path.exists());

    let mut serving = Serving::start(&address);
    assert_eq!(serving.address, address);
    assert_fails(&["serve", "--listen", &address], "", 1, "cannot listen");
    assert_eq!(serving.pool().step(&[0]).unwrap().0.info[Time], [1]);
    assert_eq!(serving.terminate(), Some(0));
    assert!(!path.exists());
}

#[test]
fn serve_leaves_a_file_that_is_no_socket() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let address = format!("unix:{}", file.path().display());
    assert_fails(&["serve", "--listen", &address], "", 1, "cannot listen");
    assert!(file.path().is_file());
}

#[test]
fn score_reads_files_and_stdin_with_or_without_a_server() {
    let serving = Serving::start("127.0.0.1:0");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "9\n0\n0\n").unwrap();
    let path = file.path().to_str().unwrap();
    for command in [&["score"][..], &["score", "--server", &serving.address]] {
        assert_eq!(run(command, SHORT_GAME), (0, "6\n".into(), String::new()));
        let (status, stdout, _) = run(&[command, &[path, "-", path]].concat(), SHORT_GAME);
        assert_eq!((status, &*stdout), (0, "9\n6\n9\n"));
        assert_fails(command, "4\n1\n9 9\n0\n", 1, "line 3");
    }
}

#[test]
fn a_failure_exits_with_one_and_bad_usage_with_two() {
    let folder = tempfile::tempdir().unwrap();
    let absent = folder.path().join("absent").display().to_string();
    assert_fails(&["score", &absent], "", 1, "absent");
    assert_fails(
        &["score", "--server", &format!("unix:{absent}")],
        SHORT_GAME,
        1,
        "cannot connect",
    );
    assert_fails(&["score", "--no-such-flag"], "", 2, "--no-such-flag");
    assert_fails(&["serve", "--listen", "no-port"], "", 2, "HOST:PORT");
}

#[test]
fn a_common_mistake_is_told_what_to_do() {
    assert_fails(&["run", "--agent", "greedy", "--episodes", "1e6"], "", 2, "a whole number");
    assert_fails(&["replay", "--game", "0"], "", 2, "the least is 1");
    assert_fails(&["solve", "--time-limit", "5s"], "", 2, "without a unit");
    assert_fails(&["serve", "--metrics-listen", "9100"], "", 2, "such as 127.0.0.1:9100");
    assert_fails(&["replay"], "5 1 1 3", 1, "only a board");
    assert_fails(&["replay"], "RRDDL", 1, "give a board, and set moves");
    assert_fails(&[], "", 2, "Usage");
}
