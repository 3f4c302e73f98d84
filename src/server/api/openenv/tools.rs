//! The tools through which a model plays by itself. OpenEnv forbids the names of its own methods.

use serde_json::{Value, json};

use super::messages::{Action, ResetRequest};
use super::sessions::{ChosenBy, Sessions};
use crate::env::Error;
use crate::script::excerpt;
use crate::server::api::web::Object;
use crate::server::limits::RequestContext;

pub enum Tool {
    NewTask(Box<ResetRequest>),
    Look,
    Answer(String),
}

/// Each tool, with its schema under `schema_key`.
pub fn list(schema_key: &str) -> Value {
    let tools = [
        (
            "new_task",
            "Start a task of the snake game, and get its prompt.",
            super::description::reset_schema(),
        ),
        (
            "look",
            "Get the prompt of the current task: the rules and the board.",
            json!({"type": "object", "properties": {}}),
        ),
        (
            "answer",
            "Give your moves or your number, and get the result.",
            super::description::schema::<Action>(),
        ),
    ];
    let tools = tools
        .map(|(name, text, schema)| json!({"name": name, "description": text, schema_key: schema}));
    json!({"tools": tools})
}

impl Tool {
    pub fn read(name: &str, arguments: Option<Object>) -> Result<Self, Error> {
        let mut arguments = arguments.unwrap_or_default();
        match name {
            "new_task" if arguments.take_raw("rewards").is_some() => {
                Err(Error::Invalid("only a trainer's reset sets the rewards".into()))
            }
            "new_task" => Ok(Self::NewTask(ResetRequest::read(arguments)?.into())),
            "look" => arguments.finish("no arguments").map(|()| Self::Look),
            "answer" => Action::reply(arguments).map(Self::Answer),
            _ => Err(Error::Invalid(format!(
                "the tools are new_task, look and answer, and not `{}`",
                excerpt(name.as_bytes())
            ))),
        }
    }

    /// MCP's result, in which OpenEnv's clients read `data`.
    pub async fn call(
        self,
        sessions: &Sessions,
        id: &str,
        context: &RequestContext,
    ) -> Result<Value, Error> {
        let is_look = matches!(self, Self::Look);
        let mut result = match self {
            Self::NewTask(request) => sessions.reset(id, *request, ChosenBy::Model, context).await,
            Self::Look => sessions.look(id, context).await,
            Self::Answer(reply) => sessions.step(id, reply, context).await,
        }?;
        // Or a model could collect its last reward again and again.
        result.reward.take_if(|_| is_look);
        let seen = &result.observation;
        let text = seen.update.as_ref().filter(|_| !is_look).unwrap_or(&seen.prompt);
        Ok(json!({"content": [{"type": "text", "text": text}], "data": result, "isError": false}))
    }
}
