//! The files that users name, where `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::Failure;
use crate::env::Settings;
use crate::game::Layout;
use crate::script::{self, Game, ReadError, Script};

pub const STDIN: &str = "-";

pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if path == Path::new(STDIN) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// A file's name as messages show it.
pub fn name(path: &Path) -> String {
    if path == Path::new(STDIN) {
        "stdin".into()
    } else {
        script::printable(&path.to_string_lossy())
    }
}

/// Reads the whole text of a file, and parses it.
pub fn parse<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, script::ParseError>,
) -> Result<T, Failure> {
    let parsed = || -> Result<T, ReadError> { Ok(parse(&script::read_text(open(path)?)?)?) };
    parsed().map_err(|error| Failure::Message(format!("{}: {error}", name(path))))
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
