//! Settings with every default filled in and every value checked.

use crate::env::within;
use crate::env::{Actions, ApplesSetting, Error, Observation, Rewards, Settings};
use crate::game::Layout;
use crate::script;

/// Levels stay below 2^53, so that JSON and JavaScript carry them exactly.
pub const LEVELS_MAX: u64 = 1 << 53;
pub const RADIUS_MAX: u16 = 1024;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    pub size: u16,
    pub apples: Apples,
    pub respawn: bool,
    /// `None` means that episodes draw from [`Levels::DEFAULT`].
    pub levels: Option<Levels>,
    pub actions: Actions,
    pub observation: Observation,
    pub rewards: Rewards,
    pub max_idle_steps: u64,
    /// `u64::MAX` if there is no such limit.
    pub max_episode_steps: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Apples {
    /// This many, placed by the episode's level.
    Count(u32),
    Fixed(Layout),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Levels {
    pub start: u64,
    pub count: u64,
}

impl Config {
    /// # Errors
    /// [`Error::Invalid`] if a setting is out of range, or two contradict each other.
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let respawn = settings.respawn.unwrap_or(false);
        let actions = settings.actions.unwrap_or(Actions::Relative);
        let (size, apples) = match &settings.board {
            Some(_) if settings.size.is_some() || settings.apples.is_some() => {
                return Err(Error::Invalid(
                    "board takes the place of size and apples; give one or the other".into(),
                ));
            }
            Some(text) => {
                let layout = script::parse_board(text.as_bytes());
                let layout = layout.map_err(|error| Error::Invalid(format!("board: {error}")))?;
                (layout.size(), Apples::Fixed(layout))
            }
            None => {
                let size = Layout::check_size(settings.size.unwrap_or(12))?;
                let usual = ApplesSetting::Count(if respawn { 1 } else { size.into() });
                (size, Apples::new(size, settings.apples.as_ref().unwrap_or(&usual))?)
            }
        };
        let kind = settings.observation.unwrap_or_default();
        let observation = Observation::new(kind, settings.radius, actions, size)?;
        let steps = |name, steps: Option<i64>| {
            steps.map(|steps| within(name, steps, 1..=i64::MAX)).transpose()
        };
        Ok(Self {
            size,
            apples,
            respawn,
            levels: settings.levels.map(Levels::new).transpose()?,
            actions,
            observation,
            rewards: Rewards::new(settings.rewards.unwrap_or_default())?,
            max_idle_steps: steps("max_idle_steps", settings.max_idle_steps)?
                .unwrap_or(2 * u64::from(size).pow(2)),
            max_episode_steps: steps("max_episode_steps", settings.max_episode_steps)?
                .unwrap_or(u64::MAX),
        })
    }

    /// Roughly how long one env's step takes, to decide what is worth a thread.
    #[inline]
    pub fn step_nanos(&self, observed: bool) -> u64 {
        let observing = match self.observation {
            _ if !observed => 0,
            Observation::Features { .. } => 40,
            _ => 10 + self.observation.bytes(self.size) as u64 / 16,
        };
        // An episode of random play lasts a few steps, and then its apples are placed again.
        10 + u64::from(self.apples.count()) + observing
    }

    /// The same with other apples, which must fit the board.
    #[cfg(feature = "server")]
    pub(crate) fn with_apples(&self, apples: Apples) -> Self {
        Self { apples, observation: self.observation.clone(), ..*self }
    }

    /// [`Self::settings`] as a JSON object, without those that are not set.
    #[expect(clippy::missing_panics_doc, reason = "checked settings always have a JSON form")]
    pub fn json(&self) -> serde_json::Value {
        let mut json = serde_json::to_value(self.settings()).expect("settings are plain data");
        json.as_object_mut().into_iter().for_each(|set| set.retain(|_, value| !value.is_null()));
        json
    }

    /// Settings that give this config again and leave nothing to a default.
    pub fn settings(&self) -> Settings {
        Settings {
            size: Some(self.size.into()),
            apples: Some(match &self.apples {
                Apples::Count(count) => ApplesSetting::Count((*count).into()),
                Apples::Fixed(layout) => ApplesSetting::Cells(
                    layout
                        .apples()
                        .iter()
                        .map(|cell| (cell.row.into(), cell.column.into()))
                        .collect(),
                ),
            }),
            board: None,
            respawn: Some(self.respawn),
            levels: self.levels.map(|levels| (levels.start as i64, levels.count as i64)),
            actions: Some(self.actions),
            observation: Some(self.observation.kind()),
            radius: self.observation.radius().map(i64::from),
            rewards: Some(self.rewards.setting()),
            max_idle_steps: Some(self.max_idle_steps as i64),
            max_episode_steps: self.max_episode_steps.try_into().ok(),
        }
    }
}

impl Apples {
    /// # Errors
    /// [`Error::Invalid`] if the apples do not fit on a board of this size.
    pub fn new(size: u16, setting: &ApplesSetting) -> Result<Self, Error> {
        Ok(match setting {
            ApplesSetting::Count(count) => {
                Self::Count(within("apples", *count, 0..=Layout::apples_max(size).into())?)
            }
            ApplesSetting::Cells(cells) => {
                Self::Fixed(Layout::new(size.into(), cells.iter().copied())?)
            }
        })
    }

    pub fn count(&self) -> u32 {
        match self {
            Self::Count(count) => *count,
            Self::Fixed(layout) => layout.apples().len() as u32,
        }
    }
}

impl Levels {
    /// These fit a 32-bit integer, which is the widest that JAX has by default.
    pub const DEFAULT: Self = Self { start: 0, count: 1 << 31 };
    pub const ALL: Self = Self { start: 0, count: LEVELS_MAX };

    pub(crate) fn new((start, count): (i64, i64)) -> Result<Self, Error> {
        let start = Self::check("the start of levels", start)?;
        Ok(Self {
            start,
            count: within("the count of levels", count, 1..=(LEVELS_MAX - start) as i64)?,
        })
    }

    /// Checks one level number, which the message calls `name`.
    ///
    /// # Errors
    /// [`Error::Invalid`] unless it is from 0 to 2^53 − 1.
    pub fn check(name: &str, level: i64) -> Result<u64, Error> {
        within(name, level, 0..=LEVELS_MAX as i64 - 1)
    }
}
