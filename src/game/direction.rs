use serde::{Deserialize, Serialize};

/// A compass direction on the board. The values are the absolute actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub enum Heading {
    Up,
    Right,
    Down,
    Left,
}

/// A change of heading. The values are the relative actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Turn {
    Straight,
    Left,
    Right,
}

impl Turn {
    pub const ALL: [Self; 3] = [Self::Straight, Self::Left, Self::Right];
}

impl Heading {
    pub const ALL: [Self; 4] = [Self::Up, Self::Right, Self::Down, Self::Left];
    pub const START: Self = Self::Right;

    /// The heading that lies this many quarter turns clockwise from up.
    #[inline]
    pub const fn from_quarters(quarters: u8) -> Self {
        match quarters % 4 {
            0 => Self::Up,
            1 => Self::Right,
            2 => Self::Down,
            _ => Self::Left,
        }
    }

    #[inline]
    pub const fn turned(self, turn: Turn) -> Self {
        const QUARTERS: &[u8; 3] = &[0, 3, 1];
        Self::from_quarters(self as u8 + QUARTERS[turn as usize])
    }

    /// Its letter in the absolute notation.
    #[inline]
    pub fn letter(self) -> u8 {
        b"URDL"[self as usize]
    }

    #[inline]
    pub fn reversed(self) -> Self {
        Self::from_quarters(self as u8 + 2)
    }

    /// The rows and columns that a move this way adds.
    #[inline]
    pub fn shift(self) -> (i16, i16) {
        [(-1, 0), (0, 1), (1, 0), (0, -1)][self as usize]
    }

    /// The turn that leads to `wanted`. A snake cannot reverse, so the way back is straight on.
    #[inline]
    pub const fn turn_towards(self, wanted: Self) -> Turn {
        const TURNS: &[Turn; 4] = &[Turn::Straight, Turn::Right, Turn::Straight, Turn::Left];
        TURNS[(wanted as usize).wrapping_sub(self as usize) % 4]
    }
}
