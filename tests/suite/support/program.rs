//! The `dummy-snake` program, as a command and as a server.

use std::io::{BufRead, BufReader, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use dummy_snake::client::{Connection, RemotePool};
use dummy_snake::env::{Autoreset, PoolSpec, Reset, Settings};

use super::driver::Driver;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_dummy-snake");

pub struct Serving {
    child: Child,
    pub address: String,
}

impl Serving {
    pub fn start(listen: &str) -> Self {
        Self::spawn(Command::new(PROGRAM).args(["serve", "--listen", listen]))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).spawn();
        let mut serving = Self { child: child.unwrap(), address: String::new() };
        let line = BufReader::new(serving.child.stdout.as_mut().unwrap()).lines().next();
        serving.address = line.unwrap().unwrap().strip_prefix("listening on ").unwrap().into();
        serving
    }

    /// A pool that has been reset, and whose stream stays open.
    pub fn pool(&self) -> Driver {
        let connection = Connection::open(&self.address.parse().unwrap()).unwrap();
        let spec = PoolSpec::new(&Settings::default(), 1, Autoreset::NextStep).unwrap();
        let mut driver = Driver::new(RemotePool::new(connection, spec, None).unwrap());
        driver.reset(&Reset::seeded(0)).unwrap();
        driver
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Returns once every thread has stopped, which is some time after the signal is sent.
    pub fn freeze(&self) {
        self.signal("STOP");
        let is_stopped = |thread: std::io::Result<std::fs::DirEntry>| {
            let status =
                thread.and_then(|thread| std::fs::read_to_string(thread.path().join("stat")));
            status.map_or(true, |status| status.contains(") T "))
        };
        let threads = format!("/proc/{}/task", self.child.id());
        while !std::fs::read_dir(&threads).into_iter().flatten().all(is_stopped) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Sends SIGTERM, and gives the exit status.
    pub fn terminate(&mut self) -> Option<i32> {
        self.signal("TERM");
        for _ in 0..12_000 {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status.code();
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        panic!("the server outlived SIGTERM");
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// The exit status, stdout and stderr.
pub fn run(arguments: &[&str], stdin: &str) -> (i32, String, String) {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(stdin.as_bytes()).unwrap();
    input.rewind().unwrap();
    let output = Command::new(PROGRAM).args(arguments).stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[track_caller]
pub fn assert_fails(arguments: &[&str], stdin: &str, status: i32, words: &str) {
    let (actual, _, stderr) = run(arguments, stdin);
    assert!(actual == status && stderr.contains(words), "status {actual}: {stderr}");
}
