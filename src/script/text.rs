//! From the bytes of a saved file to its text.

use std::io::{self, Read};

use super::ParseError;

/// The most text that one game, board or script may take up, comments included.
pub const TEXT_MAX_BYTES: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Parse(#[from] ParseError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("more than {} MiB of text for one game, board or script", TEXT_MAX_BYTES >> 20)]
    TooLong,
}

/// The bytes of a saved file as UTF-8: a byte order mark is obeyed and dropped.
pub fn decoded(saved: impl Read) -> impl Read {
    let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    // Asked for only a few bytes, the decoder can lose the end of the text.
    io::BufReader::new(builder.utf8_passthru(true).strip_bom(true).build(saved))
}

/// The whole text of a saved file that holds one game, board or script.
///
/// # Errors
/// If reading fails, or the text is longer than the limit.
pub fn read_text(saved: impl Read) -> Result<Vec<u8>, ReadError> {
    read_decoded(decoded(saved))
}

/// The same for a source that is already [`decoded`].
///
/// # Errors
/// As [`read_text`].
pub fn read_decoded(source: impl Read) -> Result<Vec<u8>, ReadError> {
    let mut text = Vec::new();
    source.take(TEXT_MAX_BYTES as u64 + 1).read_to_end(&mut text)?;
    if text.len() > TEXT_MAX_BYTES { Err(ReadError::TooLong) } else { Ok(text) }
}
