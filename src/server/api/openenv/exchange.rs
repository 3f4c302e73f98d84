//! The messages of a WebSocket, and the reply to each.

use bytes::Bytes;
use serde::Serialize;
use serde_json::json;

use super::mcp;
use super::messages::{Action, ResetRequest};
use super::sessions::{ChosenBy, Sessions};
use super::tools::{self, Tool};
use crate::env::Error;
use crate::server::api::metrics_page::count_streamed;
use crate::server::api::web::{self, Object};
use crate::server::limits::RequestContext;

/// An observation of the default board fits.
const USUAL_MESSAGE_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub enum Protocol {
    OpenEnv,
    Mcp,
}

pub enum Outcome {
    Reply(String),
    Silence,
    Close,
}

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Request {
    Reset(Box<ResetRequest>),
    Step(String),
    State,
    Close,
    ListTools,
    CallTool(String, Tool),
    Mcp(mcp::Call),
    /// With OpenEnv's code for what is wrong.
    Unreadable(&'static str, String),
}

impl Protocol {
    /// A bad message gets an error, and the session goes on as it was.
    pub async fn answer(
        self,
        json: Bytes,
        sessions: &Sessions,
        id: &str,
        context: &mut RequestContext,
    ) -> Outcome {
        let read = move |json: &[u8]| match self {
            Self::OpenEnv => Request::read(json),
            Self::Mcp => Ok(Request::Mcp(mcp::Call::parse(json))),
        };
        let answered = async {
            web::check_length(json.len() as u64, context)?;
            self.apply(web::parse(json, context, read).await??, sessions, id, context).await
        };
        answered.await.unwrap_or_else(|error| Outcome::Reply(self.refusal(&error)))
    }

    async fn apply(
        self,
        request: Request,
        sessions: &Sessions,
        id: &str,
        context: &RequestContext,
    ) -> Result<Outcome, Error> {
        count_streamed("WebSocket", (&request).into());
        Ok(Outcome::Reply(match request {
            Request::Reset(reset) => message(
                "observation",
                sessions.reset(id, *reset, ChosenBy::Trainer, context).await?,
            ),
            Request::Step(reply) => {
                message("observation", sessions.step(id, reply, context).await?)
            }
            Request::State => message("state", sessions.state(id, context).await?),
            Request::Close => return Ok(Outcome::Close),
            Request::ListTools => message(
                "observation",
                json!({"observation": tools::list("input_schema"), "reward": null, "done": false}),
            ),
            Request::CallTool(name, tool) => {
                let result = tool.call(sessions, id, context).await?;
                let (reward, done) = (&result["data"]["reward"], &result["data"]["done"]);
                let observation = json!({"tool_name": name, "result": result});
                message(
                    "observation",
                    json!({"observation": observation, "reward": reward, "done": done}),
                )
            }
            Request::Mcp(call) => match (call.answer(sessions, Some(id), context).await, self) {
                (Some(response), Self::Mcp) => response.to_string(),
                (Some(response), Self::OpenEnv) => message("mcp", response),
                (None, _) => return Ok(Outcome::Silence),
            },
            Request::Unreadable(code, problem) => error_message(code, &problem),
        }))
    }

    pub fn refusal(self, error: &Error) -> String {
        let code = match (self, error) {
            (Self::Mcp, _) => return mcp::refusal(error).to_string(),
            (_, Error::Invalid(_)) => "VALIDATION_ERROR",
            (_, Error::Busy(_) | Error::TooLarge(_)) => "CAPACITY_REACHED",
            (_, Error::NotFound(_)) => "SESSION_ERROR",
            _ => "EXECUTION_ERROR",
        };
        error_message(code, &error.to_string())
    }
}

impl Request {
    fn read(json: &[u8]) -> Result<Self, Error> {
        let mut envelope = match Object::parse(json) {
            Ok(envelope) => envelope,
            Err(error) => return Ok(Self::Unreadable("INVALID_JSON", error.to_string())),
        };
        let kind: Option<String> = envelope.take("type")?;
        let mut data: Object = envelope.take("data")?.unwrap_or_default();
        envelope.finish("only `type` and `data`")?;
        Ok(match kind.as_deref().unwrap_or_default() {
            "reset" => Self::Reset(ResetRequest::read(data)?.into()),
            "step" => match data.take::<String>("type")?.as_deref() {
                None => Self::Step(Action::reply(data)?),
                Some("list_tools") => Self::ListTools,
                Some("call_tool") => {
                    let name: String = data.take("tool_name")?.unwrap_or_default();
                    let tool = Tool::read(&name, data.take("arguments")?)?;
                    Self::CallTool(name, tool)
                }
                Some(_) => {
                    return Err(Error::Invalid(
                        "an action's type is list_tools or call_tool".into(),
                    ));
                }
            },
            "state" => Self::State,
            "close" => Self::Close,
            "mcp" => Self::Mcp(mcp::Call::read(data)),
            _ => Self::Unreadable(
                "UNKNOWN_TYPE",
                "type must be reset, step, state, close or mcp".into(),
            ),
        })
    }
}

fn message(kind: &str, data: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        r#type: &'a str,
        data: T,
    }
    let mut json = Vec::with_capacity(USUAL_MESSAGE_BYTES);
    serde_json::to_writer(&mut json, &Envelope { r#type: kind, data }).expect("it is plain data");
    String::from_utf8(json).expect("JSON is text")
}

fn error_message(code: &str, problem: &str) -> String {
    message("error", json!({"message": web::shortened(problem), "code": code}))
}
