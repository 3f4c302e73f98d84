use std::io;
use std::os::windows::ffi::OsStrExt;
use std::path::{Component, Path, Prefix};
use std::ptr::null_mut;

use tempfile::NamedTempFile;
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW};

/// Whether the path names something that is not a file, such as `NUL` or `\\.\pipe\rows`.
pub fn is_special(path: &Path) -> bool {
    let is_device = |path: &Path| match path.components().next() {
        Some(Component::Prefix(prefix)) => matches!(prefix.kind(), Prefix::DeviceNS(_)),
        _ => false,
    };
    // Asking for a pipe's metadata would use up its connection.
    std::path::absolute(path).is_ok_and(|path| is_device(&path)) || path.is_dir()
}

/// An empty file in the folder, with the access control list of `target` if that has one.
pub fn draft_of(target: &Path, folder: &Path) -> io::Result<NamedTempFile> {
    let draft = NamedTempFile::new_in(folder)?;
    let Some(mut list) = access_list(&wide(target)) else { return Ok(draft) };
    let (path, list) = (wide(draft.path()), list.as_mut_ptr().cast());
    // SAFETY: the path ends with a zero, and the list is as Windows wrote it.
    match unsafe { SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, list) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(draft),
    }
}

/// In words, for their alignment.
fn access_list(path: &[u16]) -> Option<Vec<u32>> {
    let (path, mut bytes) = (path.as_ptr(), 0);
    // SAFETY: the path ends with a zero, and without room the call only says how much it needs.
    unsafe { GetFileSecurityW(path, DACL_SECURITY_INFORMATION, null_mut(), 0, &mut bytes) };
    let mut list = vec![0; (bytes as usize).div_ceil(size_of::<u32>())];
    let place = list.as_mut_ptr().cast();
    // SAFETY: the place has room for that many bytes.
    let found =
        unsafe { GetFileSecurityW(path, DACL_SECURITY_INFORMATION, place, bytes, &mut bytes) };
    (found != 0).then_some(list)
}

fn wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}
