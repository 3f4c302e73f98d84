//! The files that commands write, and the terminal that they may write to.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use same_file::Handle;

use super::Failure;
use crate::env::Error;
use crate::platform::signals::Interrupts;
use crate::platform::{files, terminal};
use crate::script;

/// Whether stdout is a terminal that understands escape codes.
pub fn is_screen() -> bool {
    io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
        && terminal::enable_escape_codes()
}

pub fn wants_colour() -> bool {
    is_screen() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Prints one object on a line of its own.
pub fn print_json(object: &impl serde::Serialize) -> io::Result<()> {
    io::stdout().write_all((serde_json::to_string(object)? + "\n").as_bytes())
}

/// Refuses a path that [`create`] would refuse, so that a command can say so before its work.
pub fn check(path: &Path, force: bool) -> Result<(), Failure> {
    if path.is_dir() {
        Err(failure(path, "this is a folder; name a file"))
    } else if !force && path.symlink_metadata().is_ok() {
        Err(failure(path, "the file exists; pass --force to replace it"))
    } else {
        Ok(())
    }
}

/// Our own stdout or stderr, if that is what the path names. Opening it again would start a second
/// position in the file, and the two would overwrite each other.
pub fn own_stream(path: &Path) -> Option<File> {
    // Only a file has a position, and opening anything else to compare it could block.
    let named = fs::metadata(path).ok()?.is_file().then(|| Handle::from_path(path))?.ok()?;
    let own =
        [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|own| *own == named)?;
    own.as_file().try_clone().ok()
}

/// Whether what is written to this file appears on stdout.
pub fn is_stdout(file: &File) -> bool {
    let handle = file.try_clone().and_then(Handle::from_file);
    handle.is_ok_and(|handle| Handle::stdout().is_ok_and(|stdout| stdout == handle))
}

/// Makes a file of these bytes. It appears whole or not at all, and takes the place of another only
/// with `force`, and then with that one's permissions.
pub fn create(path: &Path, force: bool, bytes: &[u8]) -> Result<(), Failure> {
    check(path, force)?;
    let named = |error: io::Error| match error.kind() {
        io::ErrorKind::Interrupted => Error::Interrupted.into(),
        kind => failure(path, kind),
    };
    if let Some(mut stream) = own_stream(path) {
        return stream.write_all(bytes).map_err(named);
    }
    // So that a signal leaves no draft behind. A pipe gets no draft, and may block.
    let interrupts = (!files::is_special(path)).then(Interrupts::catch).transpose()?;
    let is_wanted = || !interrupts.as_ref().is_some_and(Interrupts::caught);
    files::create_whole(path, force, bytes, is_wanted).map_err(named)
}

pub fn failure(path: &Path, reason: impl std::fmt::Display) -> Failure {
    let name = script::printable(&path.to_string_lossy());
    Failure::Message(format!("cannot write {name}: {reason}"))
}
