use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

/// Whether the path names something that is not a file, such as a device or a pipe.
pub fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

/// An empty file in the folder, with the permissions of `target` if that exists.
pub fn draft_of(target: &Path, folder: &Path) -> io::Result<NamedTempFile> {
    let kept = fs::metadata(target).ok().map(|existing| existing.permissions());
    let draft = tempfile::Builder::new()
        .permissions(kept.clone().unwrap_or(Permissions::from_mode(0o666)))
        .tempfile_in(folder)?;
    // The umask has had its say, which is right only for a new file.
    kept.map_or(Ok(()), |kept| draft.as_file().set_permissions(kept))?;
    Ok(draft)
}
