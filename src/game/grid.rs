use std::num::NonZero;

use serde::{Deserialize, Serialize};

use super::{Cell, Heading, Tile};

/// A cell or a wall as an index into a [`Grid`]. Spots rise in reading order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Spot(pub u32);

impl Spot {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The tiles of a board in one flat array, inside a wall `margin` cells thick.
///
/// With real wall tiles a move needs no edge test, and a window is a plain copy. The wall to the
/// right of one row is also the wall to the left of the next.
#[derive(Clone, Debug)]
pub struct Grid {
    codes: Box<[u8]>,
    offsets: [i16; 4],
    origin: Spot,
    size: u16,
    /// The size plus the margin. Never zero, which spares the readers of tiles some checks.
    stride: NonZero<u16>,
    per_size: Reciprocal,
    per_stride: Reciprocal,
}

/// Divides by multiplying, which is several times as fast. It is exact for divisors from 2 to 2^11
/// and numbers below 2^21, which covers the largest board inside the thickest wall.
#[derive(Clone, Copy, Debug, Default)]
struct Reciprocal(u32);

impl Reciprocal {
    fn of(divisor: u16) -> Self {
        Self((1_u64 << 32).div_ceil(divisor.into()) as u32)
    }

    #[inline(always)]
    fn divide(self, number: u32) -> u32 {
        ((u64::from(number) * u64::from(self.0)) >> 32) as u32
    }
}

impl Grid {
    /// Bytes after the last wall, so that any row can be read with one vector load.
    pub const SLACK: usize = 16;

    pub(super) fn new(size: u16, margin: u16) -> Self {
        assert!(margin >= 1, "a board needs a wall");
        let mut grid = Self {
            codes: Box::default(),
            offsets: [0; 4],
            origin: Spot(0),
            size,
            stride: NonZero::<u16>::MIN,
            per_size: Reciprocal::default(),
            per_stride: Reciprocal::default(),
        };
        grid.build_walls(margin);
        grid
    }

    /// The length of [`Self::codes`].
    pub fn memory_bytes(size: u16, margin: u16) -> usize {
        let (size, margin) = (usize::from(size), usize::from(margin));
        (size + 2 * margin) * (size + margin) + margin + Self::SLACK
    }

    /// Moves the walls of an empty grid, at a cost of N and not N².
    pub(super) fn resize(&mut self, size: u16) {
        if size != self.size {
            let margin = self.margin();
            self.paint_walls(Tile::EMPTY);
            self.size = size;
            self.build_walls(margin);
        }
    }

    fn build_walls(&mut self, margin: u16) {
        let stride = self.size + margin;
        self.stride = NonZero::new(stride).expect("a board has cells");
        (self.per_size, self.per_stride) = (Reciprocal::of(self.size), Reciprocal::of(stride));
        self.offsets = [-(stride as i16), 1, stride as i16, -1];
        self.origin = Spot(u32::from(margin) * (u32::from(stride) + 1));
        let length = Self::memory_bytes(self.size, margin);
        if self.codes.len() < length {
            self.codes = vec![Tile::EMPTY.0; length].into();
        }
        self.paint_walls(Tile::WALL);
    }

    fn paint_walls(&mut self, tile: Tile) {
        let (size, stride) = (usize::from(self.size), self.stride());
        let length = Self::memory_bytes(self.size, self.margin());
        let (above, rest) = self.codes[..length].split_at_mut(self.origin.index());
        let (rows, below) = rest.split_at_mut(size * stride);
        above.fill(tile.0);
        below.fill(tile.0);
        for column in size..stride {
            rows.chunks_exact_mut(stride).for_each(|row| row[column] = tile.0);
        }
    }

    #[inline]
    pub fn size(&self) -> u16 {
        self.size
    }

    /// Not stored, since two more bytes would make each env eight larger.
    #[inline]
    fn margin(&self) -> u16 {
        self.stride.get() - self.size
    }

    /// The distance between vertical neighbours in [`Self::codes`].
    #[inline]
    pub fn stride(&self) -> usize {
        self.stride.get().into()
    }

    /// 2^16 divided by the stride and rounded up, for those who divide small offsets by it.
    #[inline]
    pub(crate) fn short_reciprocal(&self) -> u16 {
        self.per_stride.0.div_ceil(1 << 16) as u16
    }

    /// Every tile's code, walls included, indexed by spot.
    #[inline]
    pub fn codes(&self) -> &[u8] {
        &self.codes
    }

    /// The codes of each row of the board, without walls.
    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        let size = usize::from(self.size);
        self.codes[self.origin.index()..]
            .chunks(self.stride())
            .take(size)
            .map(move |row| &row[..size])
    }

    #[inline]
    pub fn tile(&self, spot: Spot) -> Tile {
        Tile(self.codes[spot.index()])
    }

    #[inline]
    pub(super) fn set(&mut self, spot: Spot, tile: Tile) {
        self.codes[spot.index()] = tile.0;
    }

    #[inline]
    pub fn neighbour(&self, spot: Spot, heading: Heading) -> Spot {
        Spot(spot.0.wrapping_add_signed(self.offset(heading)))
    }

    /// From a spot to its neighbour.
    #[inline]
    pub fn offset(&self, heading: Heading) -> i32 {
        self.offsets[heading as usize].into()
    }

    /// The spot of `(1, 1)`.
    #[inline]
    pub fn origin(&self) -> Spot {
        self.origin
    }

    #[inline]
    pub fn spot(&self, cell: Cell) -> Spot {
        Spot(
            self.origin.0
                + u32::from(cell.row - 1) * self.stride() as u32
                + u32::from(cell.column - 1),
        )
    }

    /// The spot of the cell that comes `rank` cells after `(1, 1)` in reading order.
    #[inline]
    pub fn nth_spot(&self, rank: u32) -> Spot {
        Spot(self.origin.0 + rank + self.per_size.divide(rank) * u32::from(self.margin()))
    }

    /// The inverse of [`Self::nth_spot`].
    #[inline]
    pub fn rank(&self, spot: Spot) -> u32 {
        let offset = spot.0 - self.origin.0;
        offset - self.per_stride.divide(offset) * u32::from(self.margin())
    }

    /// The cell of a spot that is not a wall.
    #[inline]
    pub fn cell(&self, spot: Spot) -> Cell {
        let offset = spot.0 - self.origin.0;
        let rows_above = self.per_stride.divide(offset);
        let column = offset - rows_above * self.stride() as u32 + 1;
        Cell { row: rows_above as u16 + 1, column: column as u16 }
    }
}

#[cfg(test)]
mod tests {
    use super::Reciprocal;

    #[test]
    fn a_reciprocal_is_exact_where_it_errs_most() {
        for divisor in 2..=2048 {
            let first_multiple = (1 << 21) / divisor * divisor;
            for number in [first_multiple - divisor, first_multiple - 1, (1 << 21) - 1] {
                assert_eq!(Reciprocal::of(divisor as u16).divide(number), number / divisor);
            }
        }
    }
}
