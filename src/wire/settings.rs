use super::enums::WireEnum;
use super::proto;
use crate::env::{Actions, ApplesSetting, Error, ObservationKind, RewardsSetting, Settings};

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
