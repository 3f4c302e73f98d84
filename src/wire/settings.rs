use super::proto;
use crate::env::{
    Actions, ApplesSetting, Autoreset, Error, ObservationKind, RewardsSetting, Settings,
};
use crate::script::Notation;

/// An enum whose values are numbered from 1 on the wire, where 0 means unset.
pub(super) trait WireEnum: Copy + PartialEq + 'static {
    const FIELD: &str;
    const VALUES: &[Self];

    fn number(self) -> i32 {
        Self::VALUES.iter().position(|&value| value == self).expect("VALUES has every variant")
            as i32
            + 1
    }

    fn from_number(number: i32) -> Result<Option<Self>, Error> {
        let (field, last) = (Self::FIELD, Self::VALUES.len());
        match usize::try_from(number) {
            Ok(0) => Ok(None),
            Ok(number) if number <= last => Ok(Some(Self::VALUES[number - 1])),
            _ => Err(Error::Invalid(format!(
                "{field} must be one of its enum's values, 0 to {last}, not {number}"
            ))),
        }
    }
}

impl WireEnum for Actions {
    const FIELD: &str = "actions";
    const VALUES: &[Self] = &[Self::Relative, Self::Absolute];
}

impl WireEnum for ObservationKind {
    const FIELD: &str = "observation";
    const VALUES: &[Self] = &[Self::Grid, Self::Window, Self::Planes, Self::Features, Self::Pixels];
}

impl WireEnum for Autoreset {
    const FIELD: &str = "autoreset";
    const VALUES: &[Self] = &[Self::NextStep, Self::SameStep, Self::Disabled];
}

impl WireEnum for Notation {
    const FIELD: &str = "moves";
    const VALUES: &[Self] = &[Self::Turns, Self::Relative, Self::Absolute];
}

impl TryFrom<proto::Settings> for Settings {
    type Error = Error;

    fn try_from(settings: proto::Settings) -> Result<Self, Error> {
        Ok(Self {
            size: settings.size,
            apples: settings.apples.as_ref().map(ApplesSetting::try_from).transpose()?,
            board: settings.board,
            respawn: settings.respawn,
            levels: settings.levels.map(|levels| (levels.start, levels.count)),
            actions: Actions::from_number(settings.actions)?,
            observation: ObservationKind::from_number(settings.observation)?,
            radius: settings.radius,
            rewards: (settings.rewards).map(|proto::Rewards { apple, crash, step, clear }| {
                RewardsSetting { apple, crash, step, clear }
            }),
            max_idle_steps: settings.max_idle_steps,
            max_episode_steps: settings.max_episode_steps,
        })
    }
}

impl From<&crate::env::Config> for proto::Settings {
    fn from(config: &crate::env::Config) -> Self {
        let settings = config.settings();
        Self {
            size: settings.size,
            apples: settings.apples.as_ref().map(Into::into),
            board: settings.board,
            respawn: settings.respawn,
            levels: settings.levels.map(|(start, count)| proto::Levels { start, count }),
            actions: settings.actions.map_or(0, WireEnum::number),
            observation: settings.observation.map_or(0, WireEnum::number),
            radius: settings.radius,
            rewards: (settings.rewards).map(|RewardsSetting { apple, crash, step, clear }| {
                proto::Rewards { apple, crash, step, clear }
            }),
            max_idle_steps: settings.max_idle_steps,
            max_episode_steps: settings.max_episode_steps,
        }
    }
}

impl TryFrom<&proto::Apples> for ApplesSetting {
    type Error = Error;

    fn try_from(apples: &proto::Apples) -> Result<Self, Error> {
        match (apples.count, &apples.cells[..]) {
            (None, cells) => Ok(Self::Cells(
                cells.iter().map(|cell| (cell.row.into(), cell.column.into())).collect(),
            )),
            (Some(count), []) => Ok(Self::Count(count.into())),
            (Some(_), _) => Err(Error::Invalid("apples takes a count or cells, not both".into())),
        }
    }
}

impl From<&ApplesSetting> for proto::Apples {
    fn from(apples: &ApplesSetting) -> Self {
        // A number that does not fit stays out of range, so that the server refuses it.
        let narrow = |number: i64| number.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        let cell =
            |&(row, column): &(i64, i64)| proto::Cell { row: narrow(row), column: narrow(column) };
        match apples {
            ApplesSetting::Count(count) => Self { count: Some(narrow(*count)), cells: Vec::new() },
            ApplesSetting::Cells(cells) => {
                Self { count: None, cells: cells.iter().map(cell).collect() }
            }
        }
    }
}
