use serde::{Deserialize, Serialize};

/// What one move did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Outcome {
    Moved,
    Ate,
    HitWall,
    HitBody,
}

impl Outcome {
    /// The ending that the move causes by itself.
    #[inline]
    pub fn ending(self) -> Ending {
        match self {
            Self::Moved | Self::Ate => Ending::Running,
            Self::HitWall => Ending::Wall,
            Self::HitBody => Ending::Body,
        }
    }
}

/// Why a game ended. A script ends only with `Wall` or `Body`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub enum Ending {
    Running,
    Wall,
    Body,
    /// The last apple was eaten.
    Cleared,
    /// Too many steps passed without an apple.
    Timeout,
}

impl Ending {
    pub const ALL: [Self; 5] =
        [Self::Running, Self::Wall, Self::Body, Self::Cleared, Self::Timeout];

    #[inline]
    pub fn from_number(number: impl TryInto<usize>) -> Option<Self> {
        const ALL: &[Ending] = &Ending::ALL;
        ALL.get(number.try_into().ok()?).copied()
    }

    #[inline]
    pub fn is_crash(self) -> bool {
        matches!(self, Self::Wall | Self::Body)
    }

    /// Whether the game itself is over, as opposed to running or cut short.
    #[inline]
    pub fn terminates(self) -> bool {
        matches!(self, Self::Wall | Self::Body | Self::Cleared)
    }

    pub fn name(self) -> &'static str {
        ["running", "wall", "body", "cleared", "timeout"][self as usize]
    }
}
