//! The `dummy-snake` program itself.

use std::io::{BufRead, BufReader};
use std::process::Command;

use dummy_snake::env::InfoColumn::Time;

use crate::support::program::{PROGRAM, Serving, assert_fails, run};
use crate::support::signals::{Signal, allow_ctrl_c};
use crate::support::{NO_SERVER, SHORT_GAME};

#[test]
fn serve_prints_its_real_port_and_keeps_it() {
    let serving = Serving::start("127.0.0.1:0");
    assert_ne!(serving.address.strip_prefix("127.0.0.1:").unwrap(), "0");
    assert_fails(&["serve", "--listen", &serving.address], "", 1, "give another --listen");
    assert_eq!(serving.pool().step(&[0]).unwrap().0.info[Time], [1]);
}

#[test]
fn a_restarted_server_gets_its_port_at_once_and_keeps_it() {
    let first = Serving::start("127.0.0.1:0");
    let (address, _closing) = (first.address.clone(), first.pool());
    drop(first);
    let second = Serving::start(&address);
    assert_fails(&["serve", "--listen", &address], "", 1, "give another --listen");
    assert_eq!(second.pool().step(&[0]).unwrap().0.info[Time], [1]);
}

#[test]
fn ctrl_c_lets_an_open_stream_go_on_while_the_server_drains() {
    allow_ctrl_c();
    let flags = ["serve", "--listen", "127.0.0.1:0", "--drain-secs", "600"];
    let (log, log_end) = std::io::pipe().unwrap();
    let mut serving = Serving::spawn(Command::new(PROGRAM).args(flags).stderr(log_end));
    let (mut pool, mut lines) = (serving.pool(), BufReader::new(log).lines());
    serving.signal(Signal::CtrlC);
    assert!(lines.any(|line| line.unwrap().contains("draining")));
    assert_eq!(pool.step(&[0]).unwrap().0.info[Time], [1]);
    drop(pool);
    assert_eq!(serving.exit_status(), Some(0));
}

#[test]
#[cfg(windows)]
fn windows_refuses_a_unix_socket_and_says_what_to_give() {
    for command in [["serve", "--listen", "unix:s"], ["score", "--server", "unix:s"]] {
        assert_fails(&command, SHORT_GAME, 1, "does not work on Windows; give HOST:PORT");
    }
}

#[test]
fn sigterm_ends_the_server_with_an_idle_stream_open() {
    let mut serving = Serving::start("127.0.0.1:0");
    let _idle = serving.pool();
    assert_eq!(serving.terminate(), Some(0));
}

#[test]
#[cfg(unix)]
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
    assert_fails(&["score", "--server", NO_SERVER], SHORT_GAME, 1, "cannot connect");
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
