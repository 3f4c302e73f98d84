//! The `dummy-snake` program, as a command and as a server.

use std::io::{BufRead, BufReader, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use dummy_snake::client::{Connection, RemotePool};
use dummy_snake::env::{Autoreset, PoolSpec, Reset, Settings};

use super::driver::Driver;
use super::signals::{self, Signal};

/// Under qemu, the tests are built with the path of a script that starts the program in qemu too.
pub const PROGRAM: &str = match option_env!("EMULATED_PROGRAM") {
    Some(script) => script,
    None => env!("CARGO_BIN_EXE_dummy-snake"),
};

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

    pub fn signal(&self, signal: Signal) {
        signals::send(&self.child, signal);
    }

    /// Sends [`Signal::Terminate`], and gives the exit status.
    pub fn terminate(&mut self) -> Option<i32> {
        self.signal(Signal::Terminate);
        self.exit_status()
    }

    pub fn exit_status(&mut self) -> Option<i32> {
        for _ in 0..12_000 {
            if let Some(status) = self.child.try_wait().unwrap() {
                return status.code();
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        panic!("the server outlived its signal");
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
