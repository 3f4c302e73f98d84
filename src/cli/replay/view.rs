use std::io::{self, BufWriter};
use std::path::PathBuf;

use super::screen;
use crate::cli::{Failure, output};
use crate::replay::{Playback, film, trace};

/// How to show a game, whoever plays it.
#[derive(clap::Args)]
pub struct View {
    /// Print a line for each second [default when stdout is not a terminal]
    #[arg(long, conflicts_with_all = ["out", "fps", "every"])]
    trace: bool,
    /// Write a GIF, of at most 5000 frames; see --every
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the GIF if it exists
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    pace: Pace,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Pace {
    /// Frames a second in an animation or a GIF, from 1 to 50
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=50))]
    pub fps: u16,
    /// Speed an animation or a GIF up: one frame for every N seconds of the game
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub every: u32,
}

impl View {
    pub fn show(&self, playback: impl Playback) -> Result<(), Failure> {
        if let Some(path) = &self.out {
            output::check(path, self.force)?;
            if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("gif")) {
                return Err(output::failure(path, "only a GIF can be made; name a .gif file"));
            }
            let pace = film::Pace::new(self.pace.fps.into(), self.pace.every.into())?;
            output::create(path, self.force, &film::encode(playback, pace)?)
        } else if self.trace || !output::is_screen() {
            Ok(trace::write(playback, BufWriter::with_capacity(1 << 16, io::stdout().lock()))?)
        } else {
            Ok(screen::animate(playback, self.pace)?)
        }
    }
}
