use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::cli::{Failure, output};
use crate::run::RowFormat;

/// The file of `--out`. It grows by whole rows, so it is valid whenever the run ends.
pub struct RowsFile {
    path: PathBuf,
    format: RowFormat,
    force: bool,
    /// Opened once the run is under way, so that a refused run leaves an old file as it was.
    file: Option<File>,
    whole_bytes: u64,
}

impl RowsFile {
    pub fn new(path: PathBuf, format: Option<RowFormat>, force: bool) -> Result<Self, Failure> {
        output::check(&path, force)?;
        let format = format.or_else(|| RowFormat::of(&path));
        let format = format.ok_or_else(|| {
            output::failure(&path, "name a .csv or .jsonl file, or pass --out-format")
        })?;
        Ok(Self { path, format, force, file: None, whole_bytes: 0 })
    }

    pub fn format(&self) -> RowFormat {
        self.format
    }

    pub fn append(&mut self, rows: &[u8]) -> Result<(), Failure> {
        self.write(rows).map_err(|error| {
            // A full disk may have taken half a row.
            self.file.as_ref().map(|file| file.set_len(self.whole_bytes));
            output::failure(&self.path, error)
        })
    }

    fn write(&mut self, rows: &[u8]) -> io::Result<()> {
        let Some(file) = &mut self.file else {
            self.file = Some(if self.force {
                File::create(&self.path)?
            } else {
                File::create_new(&self.path)?
            });
            self.write(self.format.header().as_bytes())?;
            return self.write(rows);
        };
        file.write_all(rows)?;
        self.whole_bytes += rows.len() as u64;
        Ok(())
    }
}
