//! The files that commands write, and the terminal that they may write to.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::Failure;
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

/// Makes a file of what `fill` writes. It appears whole or not at all, and takes the place of
/// another only with `force`.
pub fn create(
    path: &Path,
    force: bool,
    fill: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> Result<(), Failure> {
    check(path, force)?;
    let named = |error: io::Error| failure(path, error.kind());
    let write = |file: &File| {
        let mut writer = BufWriter::new(file);
        fill(&mut writer)?;
        writer.flush().map_err(named)
    };
    // A device or a pipe must be written to, and a link followed: a rename would replace them.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return write(&File::create(path).map_err(named)?);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(named)?;
    let draft = (tempfile::Builder::new().permissions(Permissions::from_mode(0o666)))
        .tempfile_in(target.parent().unwrap_or(&target))
        .map_err(named)?;
    write(draft.as_file())?;
    let kept = if force { draft.persist(&target) } else { draft.persist_noclobber(&target) };
    kept.map(drop).map_err(|refusal| named(refusal.error))
}

pub fn failure(path: &Path, reason: impl std::fmt::Display) -> Failure {
    let name = script::printable(&path.to_string_lossy());
    Failure::Message(format!("cannot write {name}: {reason}"))
}
