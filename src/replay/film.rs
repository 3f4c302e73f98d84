//! A game as a GIF, in which each frame holds only what has changed.

use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};

use super::Playback;
use crate::env::{Error, within};
use crate::render::{Picture, Place, Scene};

/// The most frames after the first.
const FRAMES_MAX: u64 = 5_000;
/// A game that is refused is followed this far, to suggest a pace that fits.
const COUNTED_MAX_SECONDS: u64 = 10_000_000;
const LAST_FRAME_CENTISECONDS: u16 = 200;

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    fps: u16,
    every: u32,
}

impl Pace {
    /// Frames a second, and seconds of the game a frame.
    ///
    /// # Errors
    /// [`Error::Invalid`] if one is out of range.
    pub fn new(fps: i64, every: i64) -> Result<Self, Error> {
        Ok(Self { fps: within("fps", fps, 1..=50)?, every: within("every", every, 1..=1_000_000)? })
    }
}

/// The fewest seconds a frame with which a game of this length fits in a GIF.
pub fn fitting_every(seconds: u64) -> u64 {
    seconds.div_ceil(FRAMES_MAX).max(1)
}

/// # Errors
/// [`Error::Invalid`] if the game is too long for this pace.
pub fn encode(playback: impl Playback, pace: Pace) -> Result<Vec<u8>, Error> {
    let seconds = checked_seconds(playback.clone(), pace.every.into())?;
    frames(playback, pace, seconds.div_ceil(pace.every.into()))
        .map_err(|error| Error::Invalid(format!("cannot make the GIF: {error}")))
}

fn checked_seconds(mut playback: impl Playback, every: u64) -> Result<u64, Error> {
    let allowed = FRAMES_MAX * every;
    let counted_max = allowed.max(COUNTED_MAX_SECONDS);
    let seconds = (0..=counted_max).map_while(|_| playback.advance()).count() as u64;
    if seconds <= allowed {
        return Ok(seconds);
    }
    let (lasts, needed) = if seconds > counted_max {
        (format!("over {counted_max}"), format!("--every above {}", counted_max / FRAMES_MAX))
    } else {
        (seconds.to_string(), format!("--every {}", fitting_every(seconds)))
    };
    Err(Error::Invalid(format!(
        "the game lasts {lasts} seconds, and a GIF shows at most {FRAMES_MAX} of them; \
         speed it up with {needed}, or use --trace"
    )))
}

fn frames(mut playback: impl Playback, pace: Pace, count: u64) -> Result<Vec<u8>, EncodingError> {
    let picture = Picture::for_viewing(playback.scene().board.size());
    let side = picture.side() as u16;
    let mut palette = picture.palette().as_flattened().to_vec();
    // One more entry, for the transparent index.
    palette.extend([0; 3]);
    let mut encoder = Encoder::new(Vec::new(), side, side, &palette)?;
    encoder.set_repeat(Repeat::Infinite)?;

    let mut pixels = vec![0; picture.side().pow(2)];
    picture.draw(playback.scene(), &mut pixels);
    let mut frame = Frame { width: side, height: side, buffer: pixels.into(), ..Frame::default() };
    let mut changes = Changes::new(playback.scene());
    let delay = (100 + pace.fps / 2) / pace.fps;
    for _ in 0..count {
        encoder.write_frame(&Frame { delay, ..frame })?;
        changes.note_ends(playback.scene());
        for _ in 0..pace.every {
            let Some(step) = playback.advance() else { break };
            let scene = playback.scene();
            changes.note_ends(scene);
            step.respawned.into_iter().for_each(|spot| changes.note(scene.place(spot)));
        }
        frame = changes.take_frame(&picture, playback.scene());
    }
    encoder.write_frame(&Frame { delay: LAST_FRAME_CENTISECONDS, ..frame })?;
    encoder.into_inner()
}

/// The places that may look different from the last frame.
struct Changes {
    places: Vec<Place>,
    /// By row and column: whether `places` has it.
    noted: Vec<Vec<bool>>,
}

impl Changes {
    fn new(scene: Scene) -> Self {
        let side = usize::from(scene.side());
        Self { places: Vec::new(), noted: vec![vec![false; side]; side] }
    }

    fn noted(&mut self, place: Place) -> &mut bool {
        &mut self.noted[usize::from(place.row)][usize::from(place.column)]
    }

    fn note(&mut self, place: Place) {
        if !std::mem::replace(self.noted(place), true) {
            self.places.push(place);
        }
    }

    /// A move changes the snake only at its two ends.
    fn note_ends(&mut self, scene: Scene) {
        let ends = [scene.board.head(), scene.board.tail()].map(|spot| scene.place(spot));
        ends.into_iter().chain(scene.crash()).for_each(|place| self.note(place));
    }

    /// The rectangle around the changes, transparent between them.
    fn take_frame(&mut self, picture: &Picture, scene: Scene) -> Frame<'static> {
        let (scale, transparent) = (picture.scale(), picture.palette().len() as u8);
        let span = |line: fn(&Place) -> u16| {
            let starts = self.places.iter().map(|place| usize::from(line(place)) * scale);
            let first = starts.clone().min().unwrap_or(0);
            (first, starts.max().unwrap_or(0) + scale - first)
        };
        let ((top, height), (left, width)) = (span(|place| place.row), span(|place| place.column));
        let mut pixels = vec![transparent; width * height];
        for place in std::mem::take(&mut self.places) {
            *self.noted(place) = false;
            let [y, x] = [place.row, place.column].map(|line| usize::from(line) * scale);
            for (y, row) in (y - top..).zip(picture.at(scene, place).chunks(scale)) {
                pixels[y * width + x - left..][..scale].copy_from_slice(row);
            }
        }
        Frame {
            top: top as u16,
            left: left as u16,
            width: width as u16,
            height: height as u16,
            transparent: Some(transparent),
            dispose: DisposalMethod::Keep,
            buffer: pixels.into(),
            ..Frame::default()
        }
    }
}
