use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use dummy_snake::client::Target;

pub struct Server {
    process: Child,
    pub target: Target,
}

impl Server {
    pub fn start(program: &Path) -> Self {
        let mut process = Command::new(program)
            .args(["serve", "--listen", "127.0.0.1:0", "--log-level", "error"])
            .stdout(Stdio::piped())
            .spawn()
            .expect("the server starts");
        let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next();
        let line = line.expect("the server prints its address").unwrap();
        let address = line.trim_start_matches("listening on ");
        // Recovery would hide errors.
        let target = Target { recovery: Duration::ZERO, ..address.parse().unwrap() };
        Self { process, target }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
