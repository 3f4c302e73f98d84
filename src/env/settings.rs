//! Settings as users give them. [`super::Config`] holds the defaults and the checks.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Actions;

/// The settings of an episode. Python keywords, flags and proto fields all become this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Settings", allow_negative_numbers = true)]
pub struct Settings {
    /// The board's side, from 2 to 1024 [default: 12]
    #[arg(long, value_name = "N")]
    pub size: Option<i64>,
    /// A count, or cells as in "3,4 2,5" [default: the size; 1 with --respawn]
    #[arg(long)]
    pub apples: Option<ApplesSetting>,
    /// A judge's file with the board, in place of --size and --apples
    #[arg(long, value_name = "FILE")]
    pub board: Option<String>,
    /// An eaten apple comes back on a free cell
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub respawn: Option<bool>,
    /// The level numbers that boards come from [default: all]
    #[arg(long, value_name = "START,COUNT", value_parser = pair)]
    pub levels: Option<(i64, i64)>,
    /// What an action means [default: relative]
    #[arg(long)]
    pub actions: Option<Actions>,
    /// What an agent sees [default: grid]
    #[arg(long)]
    pub observation: Option<ObservationKind>,
    /// How far the window reaches from the head [default: 5]
    #[arg(long)]
    pub radius: Option<i64>,
    /// Any of the four rewards [default: apple=1,crash=-1,step=0,clear=0]
    #[arg(long)]
    pub rewards: Option<RewardsSetting>,
    /// Truncate after this many steps without an apple [default: 2·N²]
    #[arg(long, value_name = "STEPS")]
    pub max_idle_steps: Option<i64>,
    /// Truncate after this many steps [default: never]
    #[arg(long, value_name = "STEPS")]
    pub max_episode_steps: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ObservationKind {
    Grid,
    Window,
    Planes,
    Features,
    Pixels,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

fn pair(text: &str) -> Result<(i64, i64), String> {
    let parse =
        |(first, second): (&str, &str)| first.trim().parse().ok().zip(second.trim().parse().ok());
    text.split_once(',')
        .and_then(parse)
        .ok_or_else(|| "expected two integers with a comma between, such as 100,50".into())
}

impl FromStr for ApplesSetting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let cells = || text.split_whitespace().map(pair).collect::<Result<_, _>>().map(Self::Cells);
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
