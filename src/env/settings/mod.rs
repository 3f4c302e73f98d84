//! Settings as users give them. [`Config`] holds the defaults and the checks.

mod actions;
mod config;
mod rewards;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ObservationKind;
pub use actions::Actions;
pub use config::{Apples, Config, LEVELS_MAX, Levels, RADIUS_MAX};
pub use rewards::Rewards;

/// The settings of an episode. Python keywords, flags and proto fields all become this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Settings", allow_negative_numbers = true))]
pub struct Settings {
    /// The board's side, from 2 to 1024 [default: 12]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub size: Option<i64>,
    /// A count, or cells as in "3,4 2,5" [default: the size; 1 with --respawn]
    #[cfg_attr(feature = "cli", arg(long))]
    pub apples: Option<ApplesSetting>,
    /// A judge's file with the board, in place of --size and --apples
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub board: Option<String>,
    /// An eaten apple comes back on a free cell
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    pub respawn: Option<bool>,
    /// The level numbers that boards come from [default: drawn from the first 2^31]
    #[cfg_attr(feature = "cli", arg(long, value_name = "START,COUNT", value_parser = parse_pair))]
    pub levels: Option<(i64, i64)>,
    /// What an action means [default: relative]
    #[cfg_attr(feature = "cli", arg(long))]
    pub actions: Option<Actions>,
    /// What an agent sees [default: grid]
    #[cfg_attr(feature = "cli", arg(long))]
    pub observation: Option<ObservationKind>,
    /// How far the window reaches from the head [default: 5]
    #[cfg_attr(feature = "cli", arg(long))]
    pub radius: Option<i64>,
    /// Any of the four rewards [default: apple=1,crash=-1,step=0,clear=0]
    #[cfg_attr(feature = "cli", arg(long))]
    pub rewards: Option<RewardsSetting>,
    /// Truncate after this many steps without an apple [default: 2·N²]
    #[cfg_attr(feature = "cli", arg(long, value_name = "STEPS"))]
    pub max_idle_steps: Option<i64>,
    /// Truncate after this many steps [default: never]
    #[cfg_attr(feature = "cli", arg(long, value_name = "STEPS"))]
    pub max_episode_steps: Option<i64>,
}

/// The apples that an episode starts with.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "must be a count, or a list of (row, column) pairs")]
pub enum ApplesSetting {
    Count(i64),
    Cells(Vec<(i64, i64)>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a mapping with any of apple, crash, step and clear"
)]
pub struct RewardsSetting {
    pub apple: Option<f64>,
    pub crash: Option<f64>,
    pub step: Option<f64>,
    pub clear: Option<f64>,
}

pub(crate) fn parse_pair(text: &str) -> Result<(i64, i64), String> {
    let parse =
        |(first, second): (&str, &str)| first.trim().parse().ok().zip(second.trim().parse().ok());
    text.split_once(',')
        .and_then(parse)
        .ok_or_else(|| "expected two integers with a comma between, such as 100,50".into())
}

impl FromStr for ApplesSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let cells =
            || text.split_whitespace().map(parse_pair).collect::<Result<_, _>>().map(Self::Cells);
        let parsed = text.parse().map(Self::Count).or_else(|_| cells());
        parsed.map_err(|_| "expected a count, or cells as in \"3,4 2,5\"".into())
    }
}

impl FromStr for RewardsSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut rewards = Self::default();
        for entry in text.split(',') {
            let (name, value) = entry.split_once('=').ok_or("expected NAME=NUMBER")?;
            let reward = match name.trim() {
                "apple" => &mut rewards.apple,
                "crash" => &mut rewards.crash,
                "step" => &mut rewards.step,
                "clear" => &mut rewards.clear,
                _ => return Err("the names are apple, crash, step and clear".into()),
            };
            *reward = Some(value.trim().parse().map_err(|_| "expected NAME=NUMBER")?);
        }
        Ok(rewards)
    }
}
