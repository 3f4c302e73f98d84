//! Each observation is one function from a board into the caller's bytes.

mod features;
mod pixels;
mod planes;
mod sight;
mod tiles;
mod turned;

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use super::{Actions, Error, RADIUS_MAX, within};
use crate::game::{Board, Tile};
pub use pixels::Pixels;

/// The observations by name, in the order of `Observation` in env.proto.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::VariantArray,
)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum ObservationKind {
    #[default]
    Grid,
    Window,
    Planes,
    Features,
    Pixels,
}

/// An observation with all that drawing it needs.
#[derive(Clone, Debug, PartialEq)]
pub enum Observation {
    /// The code of every cell.
    Grid,
    /// The codes around the head, walls included.
    Window {
        radius: u16,
        heading_up: bool,
    },
    /// Head, body, tail, apples and body order.
    Planes,
    /// Dangers, distances and the nearest apple.
    Features {
        heading_up: bool,
    },
    Pixels(Pixels),
}

/// The type of an observation's elements, which are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    Uint8,
    Float32,
}

impl Dtype {
    /// The name that NumPy knows it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uint8 => "uint8",
            Self::Float32 => "float32",
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Uint8 => 1,
            Self::Float32 => 4,
        }
    }
}

impl Observation {
    pub(super) fn new(
        kind: ObservationKind,
        radius: Option<i64>,
        actions: Actions,
        size: u16,
    ) -> Result<Self, Error> {
        if radius.is_some() && kind != ObservationKind::Window {
            return Err(Error::Invalid("radius is allowed only when observation is window".into()));
        }
        let radius = within("radius", radius.unwrap_or(5), 1..=RADIUS_MAX.into())?;
        let heading_up = actions == Actions::Relative;
        Ok(match kind {
            ObservationKind::Grid => Self::Grid,
            ObservationKind::Window => Self::Window { radius, heading_up },
            ObservationKind::Planes => Self::Planes,
            ObservationKind::Features => Self::Features { heading_up },
            ObservationKind::Pixels => Self::Pixels(Pixels::new(size)),
        })
    }

    pub fn kind(&self) -> ObservationKind {
        match *self {
            Self::Grid => ObservationKind::Grid,
            Self::Window { .. } => ObservationKind::Window,
            Self::Planes => ObservationKind::Planes,
            Self::Features { .. } => ObservationKind::Features,
            Self::Pixels(_) => ObservationKind::Pixels,
        }
    }

    pub fn radius(&self) -> Option<u16> {
        match *self {
            Self::Window { radius, .. } => Some(radius),
            _ => None,
        }
    }

    /// How thick a board's wall must be for [`Self::write`].
    pub fn margin(&self) -> u16 {
        self.radius().unwrap_or(1)
    }

    pub fn shape(&self, size: u16) -> SmallVec<[usize; 3]> {
        match *self {
            Self::Grid => smallvec![size.into(); 2],
            Self::Window { radius, .. } => smallvec![2 * usize::from(radius) + 1; 2],
            Self::Planes => smallvec![planes::COUNT, size.into(), size.into()],
            Self::Features { .. } => smallvec![features::COUNT],
            Self::Pixels(ref pixels) => smallvec![pixels.side(), pixels.side(), 3],
        }
    }

    pub fn dtype(&self) -> Dtype {
        match self {
            Self::Grid | Self::Window { .. } | Self::Pixels(_) => Dtype::Uint8,
            Self::Planes | Self::Features { .. } => Dtype::Float32,
        }
    }

    /// The least and the greatest value of an element.
    pub fn bounds(&self) -> (f32, f32) {
        match self {
            Self::Grid | Self::Window { .. } => (0.0, Tile::CODE_MAX.into()),
            Self::Planes => (0.0, 1.0),
            Self::Features { .. } => (-1.0, 1.0),
            Self::Pixels(_) => (0.0, u8::MAX.into()),
        }
    }

    pub fn bytes(&self, size: u16) -> usize {
        self.shape(size).iter().product::<usize>() * self.dtype().bytes()
    }

    /// Overwrites all of `out`, which must be [`Self::bytes`] long.
    pub fn write(&self, board: &Board, out: &mut [u8]) {
        self.write_each(std::iter::once((0, board)), out, out.len());
    }

    /// [`Self::write`] for many boards, each into its row of `rows`, with the choice of code made once.
    #[inline(always)]
    pub(crate) fn write_each<'a>(
        &self,
        boards: impl Iterator<Item = (usize, &'a Board)>,
        rows: &mut [u8],
        row_bytes: usize,
    ) {
        macro_rules! each {
            ($write:path $(, $argument:expr)*) => {
                for (row, board) in boards {
                    $write(board $(, $argument)*, &mut rows[row * row_bytes..][..row_bytes]);
                }
            };
        }
        match *self {
            Self::Grid => each!(tiles::write_grid),
            // With a constant radius, the default window unrolls into plain vector moves.
            Self::Window { radius: 5, heading_up: false } => each!(tiles::write_window, 5),
            Self::Window { radius, heading_up: false } => each!(tiles::write_window, radius),
            Self::Window { radius, heading_up: true } => turned::write_each(boards, radius, rows),
            Self::Planes => each!(planes::write),
            Self::Features { heading_up } => features::write_each(boards, heading_up, rows),
            Self::Pixels(ref pixels) => each!(Pixels::write, pixels),
        }
    }
}
