//! Files that appear whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::system::files::draft_of;
pub(crate) use super::system::files::is_special;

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
    // A device or a pipe must be written to, and a link followed: a rename would replace them.
    if replace && is_special(path) {
        return File::options().write(true).open(path)?.write_all(bytes);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mut draft = draft_of(&target, target.parent().unwrap_or(&target))?;
    draft.write_all(bytes)?;
    if !is_wanted() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let moved = if replace { draft.persist(&target) } else { draft.persist_noclobber(&target) };
    moved.map(drop).map_err(|refusal| refusal.error)
}
