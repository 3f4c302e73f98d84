//! What OpenEnv's clients send and receive. The comments on fields are part of `/schema`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::env::{Error, Levels, Settings};
use crate::scoring::input::Value;
use crate::server::api::web::Object;
use crate::tasks::{Kind, TaskSpec, Verdict, replies_in};

const EPISODE_ID_MAX_BYTES: usize = 255;

/// The arguments of `reset`, checked.
pub struct ResetRequest {
    pub spec: TaskSpec,
    pub seed: Option<u64>,
    pub level: Option<i64>,
    pub episode_id: Option<String>,
}

impl ResetRequest {
    pub fn read(mut arguments: Object) -> Result<Self, Error> {
        let (kind, max_turns) = (arguments.take("task")?, arguments.take("max_turns")?);
        let (seed, level) = (arguments.take("seed")?, arguments.take("level")?);
        let episode_id: Option<String> = arguments.take("episode_id")?;
        if episode_id.as_ref().is_some_and(|id| id.len() > EPISODE_ID_MAX_BYTES) {
            return Err(Error::Invalid(format!(
                "episode_id may have {EPISODE_ID_MAX_BYTES} bytes at most"
            )));
        }
        level.map(|level| Levels::check("level", level)).transpose()?;
        let spec =
            TaskSpec::new(kind.unwrap_or_default(), &arguments.rest::<Settings>()?, max_turns)?;
        Ok(Self { spec, seed, level, episode_id })
    }

    /// Whether it gives the same task each time.
    pub fn is_repeatable(&self) -> bool {
        self.seed.is_some() || self.level.is_some()
    }
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "it is read member by member, and this is its schema")]
pub struct Action {
    /// The model's whole reply, with its answer between <answer> and </answer>.
    message: String,
}

impl Action {
    /// The text of an action.
    pub fn reply(mut action: Object) -> Result<String, Error> {
        const FORM: &str = r#"an action such as {"message": "<answer>RRD</answer>"}"#;
        let (message, _unused) = (action.take_raw("message"), action.take_raw("metadata"));
        action.finish(FORM)?;
        let message =
            Value::Json(message.ok_or_else(|| Error::Invalid(format!("expected {FORM}")))?);
        Ok(replies_in(&message, Kind::Plan)?.pop().unwrap_or_default().into())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Observation {
    /// All that a model needs for its next reply. Once the task is over, it is the feedback.
    pub prompt: String,
    /// After a step, what is new: the feedback and, if the game goes on, the board.
    pub update: Option<String>,
    pub task: Kind,
    pub level: u64,
    /// The moves that the snake has made.
    pub time: u64,
    pub length: u32,
    /// running, wall, body, cleared or timeout.
    pub ending: &'static str,
    /// The replies that the model may still give.
    pub turns_left: u32,
    /// The share of the apples that are eaten.
    pub progress: f64,
    /// On the last reply.
    pub verdict: Option<Verdict>,
    /// One sentence on the last reply.
    pub feedback: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct StepResult {
    pub observation: Observation,
    /// The reward of the last reply alone. It is null after a reset.
    pub reward: Option<f64>,
    pub done: bool,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct State {
    /// The one given to `reset`, or else a random one. It is null before the first reset.
    pub episode_id: Option<String>,
    /// The replies since the last reset.
    pub step_count: u32,
}
