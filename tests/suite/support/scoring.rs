//! `dummy-snake score` in a folder of its own.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::program::PROGRAM;
use super::server::Server;

pub struct Desk {
    folder: TempDir,
    server: Server,
}

impl Desk {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), server: Server::tcp() }
    }

    pub fn save(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// The exit status, stdout and stderr, which must be the same in-process and on the server.
    #[track_caller]
    pub fn score(&self, arguments: &str) -> (i32, String, String) {
        let [local, remote] =
            [None, Some(format!("--server={}", self.server.address))].map(|flag| {
                let mut command = Command::new(PROGRAM);
                command
                    .current_dir(&self.folder)
                    .arg("score")
                    .args(arguments.split(' '))
                    .args(flag);
                let output = command.output().unwrap();
                let text = |bytes| String::from_utf8(bytes).unwrap();
                (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
            });
        assert_eq!(local, remote);
        local
    }

    #[track_caller]
    pub fn objects(&self, arguments: &str) -> Vec<Value> {
        let (_, stdout, _) = self.score(&format!("--format json {arguments}"));
        stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
