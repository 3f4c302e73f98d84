//! Cuts a stream into rows, in memory that depends only on the longest.

use std::io::{self, Read};
use std::iter;

use crate::script::{Pause, Position, ReadError, TEXT_MAX_BYTES};

const READ_BYTES: usize = 64 << 10;

/// What the next so many bytes are.
pub enum Piece {
    Row(usize),
    Gap(usize),
    /// Something is wrong with the file at this place.
    Fault(&'static str),
}

/// Knows where the rows of one format end.
pub trait Boundary {
    /// The piece that `pending` starts with, or `None` if that takes more text. The next call then
    /// has the same bytes and more. `is_last` says that there is no more.
    fn next_piece(&mut self, pending: &[u8], is_last: bool) -> Option<Piece>;
}

/// Each row and where it starts. It goes on after a [`Pause`] or a fault, and ends at other errors.
pub fn split(
    mut text: impl Read,
    mut position: Position,
    mut boundary: impl Boundary,
) -> impl Iterator<Item = Result<(Position, Vec<u8>), ReadError>> {
    let (mut buffer, mut taken, mut is_last, mut is_broken) = (Vec::new(), 0, false, false);
    iter::from_fn(move || {
        while !is_broken {
            let (pending, start) = (&buffer[taken..], position);
            match boundary.next_piece(pending, is_last) {
                Some(piece @ (Piece::Row(length) | Piece::Gap(length))) => {
                    (position, taken) = (position.after(&pending[..length]), taken + length);
                    if matches!(piece, Piece::Row(_)) {
                        return Some(Ok((start, pending[..length].to_vec())));
                    }
                }
                Some(Piece::Fault(problem)) => {
                    let fault = io::Error::other(format!("line {}: {problem}", start.line));
                    return Some(Err(fault.into()));
                }
                None if is_last => return None,
                None if pending.len() > TEXT_MAX_BYTES => {
                    is_broken = true;
                    return Some(Err(ReadError::TooLong));
                }
                None => {
                    buffer.drain(..std::mem::take(&mut taken));
                    let kept = buffer.len();
                    buffer.resize(kept + READ_BYTES, 0);
                    let read = text.read(&mut buffer[kept..]);
                    buffer.truncate(kept + read.as_ref().map_or(0, |count| *count));
                    match read {
                        Ok(count) => is_last = count == 0,
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                        Err(error) => {
                            is_broken = !Pause::is(&error);
                            return Some(Err(error.into()));
                        }
                    }
                }
            }
        }
        None
    })
}

/// Where the line ends whose LF or CR is at `at`, or `None` if an LF may yet follow the CR.
pub fn line_end(pending: &[u8], at: usize, is_last: bool) -> Option<usize> {
    match pending[at..] {
        [b'\r', b'\n', ..] => Some(at + 2),
        [b'\r'] if !is_last => None,
        _ => Some(at + 1),
    }
}

/// One row a line.
pub struct LineEnds {
    is_skipped: fn(&[u8]) -> bool,
    scanned: usize,
}

impl LineEnds {
    pub fn skipping(is_skipped: fn(&[u8]) -> bool) -> Self {
        Self { is_skipped, scanned: 0 }
    }
}

impl Boundary for LineEnds {
    fn next_piece(&mut self, pending: &[u8], is_last: bool) -> Option<Piece> {
        let found = memchr::memchr2(b'\n', b'\r', &pending[self.scanned..]);
        self.scanned = found.map_or(pending.len(), |offset| self.scanned + offset);
        let end = match found {
            Some(_) => line_end(pending, self.scanned, is_last)?,
            None => (is_last && !pending.is_empty()).then_some(pending.len())?,
        };
        self.scanned = 0;
        Some(if (self.is_skipped)(&pending[..end]) { Piece::Gap(end) } else { Piece::Row(end) })
    }
}
