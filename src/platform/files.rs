//! Files that appear whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Makes a file of these bytes, unless `is_wanted` says no at the last moment. It takes the place
/// of another only with `replace`, and then with that one's permissions.
///
/// # Errors
/// If the file exists or cannot be written, and [`io::ErrorKind::Interrupted`] if it is not wanted.
pub fn create_whole(
    path: &Path,
    replace: bool,
    bytes: &[u8],
    is_wanted: impl FnOnce() -> bool,
) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe must be written to, and a link followed: a rename would replace them.
    if replace && existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let kept = existing.map(|existing| existing.permissions());
    let mut draft = tempfile::Builder::new()
        .permissions(kept.clone().unwrap_or(Permissions::from_mode(0o666)))
        .tempfile_in(target.parent().unwrap_or(&target))?;
    // The umask has had its say, which is right only for a new file.
    kept.map_or(Ok(()), |kept| draft.as_file().set_permissions(kept))?;
    draft.write_all(bytes)?;
    if !is_wanted() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let moved = if replace { draft.persist(&target) } else { draft.persist_noclobber(&target) };
    moved.map(drop).map_err(|refusal| refusal.error)
}
