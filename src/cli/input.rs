//! The files that users name, where `-` is standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;

use super::Failure;
use crate::env::Settings;
use crate::game::Layout;
use crate::platform::terminal::END_OF_INPUT;
pub use crate::scoring::input::{STDIN, name};
use crate::script::{self, Game, ReadError, Script};

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new(STDIN)
}

pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    if !is_stdin(path) {
        return Ok(Box::new(File::open(path)?));
    }
    // Otherwise a forgotten file name looks like a hang.
    if io::stdin().is_terminal() {
        writeln!(io::stderr(), "no file given: type its text, and end it with {END_OF_INPUT}").ok();
    }
    Ok(Box::new(io::stdin()))
}

/// Reads the whole text of a file, and parses it.
pub fn parse<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, script::ParseError>,
) -> Result<T, Failure> {
    let parsed = || -> Result<T, ReadError> { Ok(parse(&script::read_text(open(path)?)?)?) };
    parsed().map_err(|error| failure(path, error))
}

pub fn failure(path: &Path, reason: impl std::fmt::Display) -> Failure {
    Failure::Message(format!("{}: {reason}", name(path)))
}

pub fn read_board(path: &Path) -> Result<Layout, Failure> {
    parse(path, script::parse_board)
}

/// The settings with the text of the `--board` file in place of its name.
pub fn with_board_text(settings: Settings) -> Result<Settings, Failure> {
    let text = |path: String| {
        let layout = read_board(Path::new(&path))?;
        Ok::<_, Failure>(Game { layout, script: Script::default() }.to_string())
    };
    Ok(Settings { board: settings.board.map(text).transpose()?, ..settings })
}
