//! The files that a path on the command line stands for.

use std::io;
use std::iter;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::input;

type Found = (PathBuf, io::Result<()>);

/// The path itself or, for a folder, the files below it in order of name, without hidden ones.
pub fn files(path: &Path, board: Option<&Path>) -> Box<dyn Iterator<Item = Found> + Send> {
    if input::is_stdin(path) || !path.is_dir() {
        return Box::new(iter::once((path.into(), Ok(()))));
    }
    let (folder, board) = (path.to_owned(), board.and_then(|board| board.canonicalize().ok()));
    let is_board = move |file: &Path| {
        board.as_ref().is_some_and(|board| {
            board.file_name() == file.file_name()
                && file.canonicalize().is_ok_and(|file| file == *board)
        })
    };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().min_depth(1).into_iter();
    let shown = walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files = shown
        .filter_map(move |entry| match entry {
            Ok(entry) if !entry.file_type().is_file() || is_board(entry.path()) => None,
            Ok(entry) => Some((entry.into_path(), Ok(()))),
            Err(error) => {
                let path = error.path().unwrap_or(&folder).into();
                let cause = error
                    .into_io_error()
                    .unwrap_or_else(|| io::Error::other("a link leads back to its own folder"));
                Some((path, Err(cause)))
            }
        })
        .peekable();
    if files.peek().is_none() {
        return Box::new(iter::once((
            path.into(),
            Err(io::Error::other("the folder has no files to score")),
        )));
    }
    Box::new(files)
}
