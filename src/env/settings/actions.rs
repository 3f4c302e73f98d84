use serde::{Deserialize, Serialize};

use crate::env::Error;
use crate::game::{Heading, Turn};

/// What an action means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::VariantArray)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Actions {
    /// 0 straight, 1 left, 2 right
    Relative,
    /// 0 up, 1 right, 2 down, 3 left; the way back means straight on
    Absolute,
}

/// The new heading, by the kind of actions, the old heading and the action.
const STEERING: &[[[Heading; 4]; 4]; 2] = &{
    let mut table = [[[Heading::START; 4]; 4]; 2];
    let mut pair = 0;
    while pair < 16 {
        let (heading, action) = (Heading::ALL[pair / 4], pair % 4);
        let towards = heading.turn_towards(Heading::ALL[action]);
        table[Actions::Relative as usize][pair / 4][action] = heading.turned(Turn::ALL[action % 3]);
        table[Actions::Absolute as usize][pair / 4][action] = heading.turned(towards);
        pair += 1;
    }
    table
};

impl Actions {
    #[inline]
    pub fn count(self) -> usize {
        match self {
            Self::Relative => Turn::ALL.len(),
            Self::Absolute => Heading::ALL.len(),
        }
    }

    /// Where a snake with this heading goes. The action must be below [`Self::count`].
    #[inline(always)]
    pub fn steer(self, heading: Heading, action: u8) -> Heading {
        STEERING[self as usize][heading as usize][usize::from(action % 4)]
    }

    /// The action that takes a snake with this heading where it wants to go.
    pub fn towards(self, heading: Heading, wanted: Heading) -> u8 {
        match self {
            Self::Relative => heading.turn_towards(wanted) as u8,
            Self::Absolute => wanted as u8,
        }
    }

    /// Checks wide actions, and packs them one to a byte.
    ///
    /// # Errors
    /// [`Error::Invalid`], naming the first action that is out of range.
    pub fn pack<T: Copy + Into<i64>>(self, actions: &[T]) -> Result<Vec<u8>, Error> {
        // Without an early exit, so that it vectorises.
        let mut all_bits = 0;
        let narrow = |&action: &T| {
            all_bits |= action.into();
            action.into() as u8
        };
        let packed: Vec<u8> = actions.iter().map(narrow).collect();
        if u8::try_from(all_bits).is_ok() && self.allows(&packed) {
            Ok(packed)
        } else {
            Err(self.refusal(actions))
        }
    }

    /// # Errors
    /// [`Error::Invalid`], naming the first action that is out of range.
    pub fn check(self, actions: &[u8]) -> Result<(), Error> {
        if self.allows(actions) { Ok(()) } else { Err(self.refusal(actions)) }
    }

    fn allows(self, actions: &[u8]) -> bool {
        usize::from(actions.iter().fold(0, |most, &action| action.max(most))) < self.count()
    }

    /// Names the first action that is not allowed.
    fn refusal<T: Copy + Into<i64>>(self, actions: &[T]) -> Error {
        let allowed = 0..self.count() as i64;
        let index = actions.iter().take_while(|&&action| allowed.contains(&action.into())).count();
        let meanings = match self {
            Self::Relative => "0 (straight), 1 (left) or 2 (right)",
            Self::Absolute => "0 (up), 1 (right), 2 (down) or 3 (left)",
        };
        Error::Invalid(format!(
            "actions[{index}] must be {meanings}, not {}",
            actions[index].into()
        ))
    }
}
