//! What goes with each observation. Every interface takes its columns from [`InfoColumn`].

use std::ops::{Index, IndexMut};

use strum::{EnumCount, IntoStaticStr, VariantArray};

use super::Episode;
use crate::game::Ending;

/// The integers of an info.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumCount, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum InfoColumn {
    /// The moves made in this episode.
    Time,
    /// The snake's length.
    Length,
    Level,
    /// The number of an [`Ending`].
    Ending,
}

/// One value for each [`InfoColumn`], which also indexes it.
pub type InfoColumns<T> = [T; InfoColumn::COUNT];

impl InfoColumn {
    pub const ALL: InfoColumns<Self> = *Self::VARIANTS.first_chunk().unwrap();

    /// Its key in an info.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The least value on a board of this size, and the greatest if there is one.
    pub fn bounds(self, size: u16) -> (i64, Option<i64>) {
        match self {
            Self::Time | Self::Level => (0, None),
            Self::Length => (1, Some(i64::from(size).pow(2))),
            Self::Ending => (0, Some(Ending::ALL.len() as i64 - 1)),
        }
    }

    #[inline(always)]
    pub fn of(self, episode: &Episode) -> i64 {
        match self {
            Self::Time => episode.board.time() as i64,
            Self::Length => episode.board.length().into(),
            Self::Level => episode.level as i64,
            Self::Ending => episode.ending as i64,
        }
    }
}

impl<T> Index<InfoColumn> for InfoColumns<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, column: InfoColumn) -> &T {
        &self[column as usize]
    }
}

impl<T> IndexMut<InfoColumn> for InfoColumns<T> {
    #[inline(always)]
    fn index_mut(&mut self, column: InfoColumn) -> &mut T {
        &mut self[column as usize]
    }
}

/// The info of one env.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Info {
    pub numbers: InfoColumns<i64>,
    /// One entry an action; with relative actions the fourth means nothing.
    pub action_mask: [i8; 4],
}
