//! What fixes a task: its kind, its settings and its level.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::attempt::LocalEnv;
use super::{Attempt, Fields, shortest_steps};
use crate::env::{Actions, Apples, ApplesSetting, Config, Error, Settings, within};
use crate::parallel;
use crate::script::{Game, Script};

/// A larger board fits in no model's context.
const SIZE_MAX: i64 = 64;
/// With more, the solver's proof can take hours.
const PLAN_APPLES_MAX: i64 = 16;
/// With fewer, the snake never grows long enough to run into itself.
const PREDICT_APPLES_MIN: i64 = 3;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(feature = "server", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// Write the moves that clear a board in the fewest steps
    Plan,
    /// Say in which second a scripted game ends
    Predict,
    /// Play an episode, one or more moves a turn
    #[default]
    Play,
}

impl Kind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A kind of task and its checked settings.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TaskSpec {
    pub kind: Kind,
    /// The env that the task is played in.
    pub config: Config,
    /// How many replies the model may give.
    pub max_turns: u32,
}

/// One task, with all that grading it needs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Task {
    pub id: String,
    pub kind: Kind,
    pub level: u64,
    pub prompt: String,
    /// For `plan`, as a judge's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
    /// For `plan`, the fewest steps that clear the board.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortest: Option<u32>,
    /// For `predict`, as a judge's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub game: Option<String>,
    /// For `play`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<serde_json::Value>,
    /// For `play`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_turns: Option<u32>,
}

impl TaskSpec {
    /// # Errors
    /// [`Error::Invalid`] if a setting is out of range, or has no meaning for this kind.
    pub fn new(kind: Kind, settings: &Settings, max_turns: Option<i64>) -> Result<Self, Error> {
        if settings.actions == Some(Actions::Relative) {
            return Err(Error::Invalid(
                "a task's moves are U, R, D and L; leave out actions".into(),
            ));
        }
        let absolute = Settings { actions: Some(Actions::Absolute), ..settings.clone() };
        let mut config = Config::new(&absolute)?;
        let size: i64 = within("the size of a task", config.size.into(), 2..=SIZE_MAX)?;
        let allowed_apples = match kind {
            Kind::Plan => 1..=PLAN_APPLES_MAX,
            Kind::Predict => {
                PREDICT_APPLES_MIN
                    ..=within::<i64>("the size of predict", size, 3..=SIZE_MAX)?.pow(2) / 3
            }
            Kind::Play => 1..=i64::MAX,
        };
        check_apples(kind, settings, &mut config, allowed_apples)?;
        if kind == Kind::Play {
            let max_turns = max_turns.unwrap_or(4 * size * size);
            let max_turns = within("max_turns", max_turns, 1..=u32::MAX.into())?;
            return Ok(Self { kind, config, max_turns });
        }
        let for_play = [
            ("respawn", config.respawn),
            ("rewards", settings.rewards.is_some()),
            ("max_idle_steps", settings.max_idle_steps.is_some()),
            ("max_episode_steps", settings.max_episode_steps.is_some()),
            ("max_turns", max_turns.is_some()),
        ];
        if let Some((name, _)) = for_play.into_iter().find(|&(_, is_given)| is_given) {
            return Err(Error::Invalid(format!("{name} is for play, and not for {}", kind.name())));
        }
        config.max_idle_steps = i64::MAX as u64;
        Ok(Self { kind, config, max_turns: 1 })
    }

    /// The task of one level. A plan's board is solved, unless `interrupted` says to give up.
    ///
    /// # Errors
    /// As [`shortest_steps`].
    pub fn task(&self, level: u64, interrupted: impl FnMut() -> bool) -> Result<Task, Error> {
        let env = LocalEnv::new(&self.config, level);
        let attempt = Attempt::new(self, &env);
        let layout = attempt.unsolved_board(&env);
        let is_play = self.kind == Kind::Play;
        Ok(Task {
            id: self.id(level),
            kind: self.kind,
            level,
            prompt: attempt.prompt(&env, None),
            shortest: layout
                .as_ref()
                .map(|board| shortest_steps(board, interrupted))
                .transpose()?,
            board: layout.map(|layout| Game { layout, script: Script::default() }.to_string()),
            game: attempt.game().map(Game::to_string),
            settings: is_play.then(|| self.telling_settings()),
            max_turns: is_play.then_some(self.max_turns),
        })
    }

    /// Groups levels into the work that a thread takes at a time.
    pub fn batches(levels: impl Iterator<Item = u64>) -> impl Iterator<Item = Vec<u64>> {
        parallel::batches(levels.map(Some), 32, |_| 1)
    }

    /// Such as `plan-s6-a4-l17`, with a checksum of any other settings that are not the usual ones.
    fn id(&self, level: u64) -> String {
        let (kind, size, apples) = (self.kind, self.config.size, self.config.apples.count());
        let id = format!("{}-s{size}-a{apples}-l{level}", kind.name());
        let apples = Some(ApplesSetting::Count(apples.into()));
        let usual = Settings { size: Some(size.into()), apples, ..Settings::default() };
        let telling = |spec: &Self| format!("{}{}", spec.telling_settings(), spec.max_turns);
        match Self::new(kind, &usual, None).is_ok_and(|usual| telling(&usual) == telling(self)) {
            true => id,
            false => format!("{id}-{:08x}", crc32fast::hash(telling(self).as_bytes())),
        }
    }

    /// Those that make a difference to a task.
    fn telling_settings(&self) -> serde_json::Value {
        let mut settings = self.config.json();
        let tells = |name: &str| !matches!(name, "levels" | "actions" | "observation" | "radius");
        settings.as_object_mut().into_iter().for_each(|all| all.retain(|name, _| tells(name)));
        settings
    }
}

/// The default, which is the size, gives way to the limit.
fn check_apples(
    kind: Kind,
    settings: &Settings,
    config: &mut Config,
    allowed: RangeInclusive<i64>,
) -> Result<(), Error> {
    if settings.apples.is_none() && settings.board.is_none() {
        config.apples = Apples::Count(i64::from(config.apples.count()).min(*allowed.end()) as u32);
    }
    let name = format!("the apples of {} on this board", kind.name());
    within::<u32>(&name, config.apples.count().into(), allowed).map(drop)
}

impl Task {
    pub fn fields(&self) -> Fields<'_> {
        Fields {
            kind: Some(self.kind.name().into()),
            level: Some(self.level as i64),
            board: self.board.as_deref().map(Into::into),
            shortest: self.shortest.map(i64::from),
            game: self.game.as_deref().map(Into::into),
            settings: self.settings.as_ref().map(|settings| settings.to_string().into()),
            max_turns: self.max_turns.map(i64::from),
        }
    }
}
