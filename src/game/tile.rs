use super::{Heading, Outcome};

/// What a cell holds. The codes are those of the `grid` and `window` observations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile(pub u8);

impl Tile {
    pub const EMPTY: Self = Self(0);
    pub const APPLE: Self = Self(1);
    pub const WALL: Self = Self(2);
    pub const CODE_MAX: u8 = 10;
    const BODY: u8 = 3;
    const HEAD: u8 = 7;

    /// A body cell whose neighbour on the way to the head lies in this direction.
    #[inline]
    pub const fn body(towards_head: Heading) -> Self {
        Self(Self::BODY + towards_head as u8)
    }

    #[inline]
    pub const fn head(heading: Heading) -> Self {
        Self(Self::HEAD + heading as u8)
    }

    #[inline]
    pub const fn is_snake(self) -> bool {
        self.0 >= Self::BODY
    }

    #[inline]
    pub const fn is_head(self) -> bool {
        self.0 >= Self::HEAD
    }

    /// Where a cell of the snake points. Meaningless for other tiles.
    #[inline]
    pub const fn direction(self) -> Heading {
        Heading::from_quarters(self.0.wrapping_sub(Self::BODY))
    }

    /// What happens to a head that enters this tile.
    #[inline]
    pub fn outcome(self) -> Outcome {
        match self {
            Self::EMPTY => Outcome::Moved,
            Self::APPLE => Outcome::Ate,
            Self::WALL => Outcome::HitWall,
            _ => Outcome::HitBody,
        }
    }

    /// Whether a head that enters this tile survives.
    #[inline]
    pub fn is_open(self) -> bool {
        self.0 < Self::WALL.0
    }

    /// [`Self::is_open`] for four codes at once, as four little-endian bytes.
    #[inline(always)]
    pub fn open_among(codes: [u8; 4]) -> u32 {
        const EACH_BYTE: u32 = u32::from_le_bytes([1; 4]);
        let carried = u32::from_le_bytes(codes) + EACH_BYTE * u32::from(0x80 - Self::WALL.0);
        !carried >> 7 & EACH_BYTE
    }

    /// The tile as it looks from a viewpoint in which `up` points up.
    #[inline]
    pub const fn seen_facing(self, up: Heading) -> Self {
        let direction = Heading::from_quarters((self.direction() as u8).wrapping_sub(up as u8));
        match (self.is_snake(), self.is_head()) {
            (false, _) => self,
            (true, false) => Self::body(direction),
            (true, true) => Self::head(direction),
        }
    }
}
