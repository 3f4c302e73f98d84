//! The files that commands write, and the terminal that they may write to.

use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use same_file::Handle;

use super::Failure;
use crate::env::Error;
use crate::platform::signals::Interrupts;
use crate::script;

/// Whether stdout is a terminal that understands escape codes.
pub fn is_screen() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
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
    let (named, existing) =
        (|error: io::Error| failure(path, error.kind()), fs::metadata(path).ok());
    if let Some(mut stream) = own_stream(path) {
        return stream.write_all(bytes).map_err(named);
    }
    // A device or a pipe must be written to, and a link followed: a rename would replace them.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes).map_err(named);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(named)?;
    // So that a signal leaves no draft behind.
    let interrupts = Interrupts::catch()?;
    let kept = existing.map(|existing| existing.permissions());
    let mut draft = tempfile::Builder::new()
        .permissions(kept.clone().unwrap_or(Permissions::from_mode(0o666)))
        .tempfile_in(target.parent().unwrap_or(&target))
        .map_err(named)?;
    // The umask has had its say, which is right only for a new file.
    kept.map_or(Ok(()), |kept| draft.as_file().set_permissions(kept)).map_err(named)?;
    draft.write_all(bytes).map_err(named)?;
    if interrupts.caught() {
        return Err(Error::Interrupted.into());
    }
    let moved = if force { draft.persist(&target) } else { draft.persist_noclobber(&target) };
    moved.map(drop).map_err(|refusal| named(refusal.error))
}

pub fn failure(path: &Path, reason: impl std::fmt::Display) -> Failure {
    let name = script::printable(&path.to_string_lossy());
    Failure::Message(format!("cannot write {name}: {reason}"))
}
