use std::fs::File;
use std::io::{self, Write};

/// A file that grows by whole rows, so that it is valid whenever its run ends.
#[derive(Debug)]
pub struct RowsFile {
    file: File,
    whole_bytes: u64,
}

impl RowsFile {
    /// Takes a file that is open for writing at its end.
    ///
    /// # Errors
    /// If the file's length cannot be read.
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { whole_bytes: file.metadata()?.len(), file })
    }

    /// Adds all of these rows, or none.
    ///
    /// # Errors
    /// If they cannot be written, as on a full disk.
    pub fn append(&mut self, rows: &[u8]) -> io::Result<()> {
        // A pipe cannot be cut back, and there the first error is the one to report.
        self.file.write_all(rows).inspect_err(|_| _ = self.file.set_len(self.whole_bytes))?;
        self.whole_bytes += rows.len() as u64;
        Ok(())
    }
}
