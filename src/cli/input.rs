//! The files that users name, where `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::script;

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
