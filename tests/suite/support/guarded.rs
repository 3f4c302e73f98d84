//! Credentials made for one test, and the real program serving with them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use dummy_snake::client::Target;
use dummy_snake::wire::Token;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use tempfile::TempDir;

use super::program::PROGRAM;

pub const TOKEN: &str = "k3y-of-the-t3sts";
pub const WITH_TOKEN: &str = "--token-file token";
pub const WITH_TLS: &str = "--tls-cert cert.pem --tls-key key.pem";

/// A folder with `token`, and `cert.pem` for 127.0.0.1 with its `key.pem` and its issuer's
/// `ca.pem`. The same three with `other-` in front have nothing to do with them.
pub struct Credentials(TempDir);

impl Credentials {
    pub fn new() -> Self {
        let credentials = Self(TempDir::new().unwrap());
        credentials.write("token", format!("{TOKEN}\n"));
        for prefix in ["", "other-"] {
            let mut authority = CertificateParams::default();
            authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            let issuer = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap());
            let (issuer, key) = (issuer.unwrap(), KeyPair::generate().unwrap());
            let server = CertificateParams::new(["127.0.0.1".into()]).unwrap();
            let certificate = server.signed_by(&key, &issuer).unwrap();
            credentials.write(&format!("{prefix}ca.pem"), issuer.pem());
            credentials.write(&format!("{prefix}cert.pem"), certificate.pem());
            credentials.write(&format!("{prefix}key.pem"), key.serialize_pem());
        }
        credentials
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// The program, in this folder. Words such as `NAME=value` go to its environment.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.current_dir(&self.0).env_remove(Token::VARIABLE);
        for word in words.split_whitespace() {
            match word.split_once('=') {
                Some((name, value)) => command.env(name, value),
                None => command.arg(word),
            };
        }
        command
    }

    /// What the program printed: stdout if it succeeded, and stderr if not.
    pub fn run(&self, words: &str) -> Result<String, String> {
        let output = self.command(words).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    pub fn serve(&self, words: &str) -> Guarded {
        self.try_serve(&format!("--listen 127.0.0.1:0 {words}")).unwrap()
    }

    /// The server, or what it printed in place of starting.
    pub fn try_serve(&self, words: &str) -> Result<Guarded, String> {
        let log = self.path("log");
        let mut command = self.command(&format!("serve {words}"));
        let child = command.stdout(Stdio::piped()).stderr(File::create(&log).unwrap()).spawn();
        let mut server = Guarded { child: child.unwrap(), address: String::new(), log };
        let line = BufReader::new(server.child.stdout.as_mut().unwrap()).lines().next();
        let line = line.ok_or_else(|| self.read("log"))?.unwrap();
        server.address = line.strip_prefix("listening on ").unwrap().into();
        Ok(server)
    }
}

#[derive(Debug)]
pub struct Guarded {
    child: Child,
    pub address: String,
    log: PathBuf,
}

impl Guarded {
    pub fn target(&self) -> Target {
        self.address.parse().unwrap()
    }

    /// The log, once it has these words. Its lines are written in the background.
    pub fn log_with(&self, words: &str) -> String {
        for _ in 0..3000 {
            let log = fs::read_to_string(&self.log).unwrap();
            if log.contains(words) && log.ends_with('\n') {
                return log;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("{words:?} was never logged");
    }

    pub fn metrics(&self) -> String {
        let log = self.log_with("\"metrics\"");
        let line = log.lines().find(|line| line.contains("\"metrics\"")).unwrap();
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        let mut stream = TcpStream::connect(line["address"].as_str().unwrap()).unwrap();
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        let mut page = String::new();
        stream.read_to_string(&mut page).unwrap();
        page
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[track_caller]
pub fn assert_says<T>(result: Result<T, impl ToString>, words: &str) {
    let message = result.err().expect(words).to_string();
    assert!(message.contains(words) && !message.contains(TOKEN), "{words:?}: {message}");
}
