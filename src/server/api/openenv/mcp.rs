//! The Model Context Protocol, with OpenEnv's two methods for sessions.

use http::{HeaderValue, Method, Request, Response, StatusCode};
use serde_json::{Value, json};
use tonic::body::Body;

use super::description;
use super::sessions::Sessions;
use super::tools::{self, Tool};
use crate::env::Error;
use crate::server::api::web::{self, Object};
use crate::server::limits::RequestContext;

const SESSION_HEADER: &str = "mcp-session-id";
/// The newest first. They agree on all that this server uses.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const ID_MAX_BYTES: usize = 256;

/// JSON-RPC's codes.
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const SERVER_ERROR: i32 = -32000;

pub struct Call {
    id: Value,
    session_id: Option<String>,
    action: Result<Action, (i32, String)>,
}

enum Action {
    Initialize { version: &'static str },
    Notify,
    Ping,
    ListTools,
    Use(Tool),
    OpenSession,
    CloseSession,
}

impl Call {
    pub fn parse(json: &[u8]) -> Self {
        let unreadable = |error: Error| Self {
            id: Value::Null,
            session_id: None,
            action: Err((PARSE_ERROR, error.to_string())),
        };
        Object::parse(json).map_or_else(unreadable, Self::read)
    }

    pub fn read(mut request: Object) -> Self {
        let id = request.take_raw("id").filter(|id| id.get().len() <= ID_MAX_BYTES);
        let id = id.and_then(|id| serde_json::from_str::<Value>(id.get()).ok());
        let id = id.filter(|id| id.is_string() || id.is_number()).unwrap_or_default();
        let mut session_id = None;
        let action = match (request.take::<String>("jsonrpc"), request.take::<String>("method")) {
            (Ok(Some(version)), Ok(Some(method))) if version == "2.0" => {
                let read = request.take("params").and_then(|params| {
                    let mut params: Object = params.unwrap_or_default();
                    session_id = params.take("session_id")?;
                    Action::read(&method, params)
                });
                let unknown = || (METHOD_NOT_FOUND, format!("there is no method `{method}`"));
                read.map_err(coded).and_then(|action| action.ok_or_else(unknown))
            }
            _ => Err((INVALID_REQUEST, r#"expected "jsonrpc": "2.0" and a method"#.into())),
        };
        Self { id, session_id, action }
    }

    /// The response, unless it is a notification. `own` is the session that the transport names.
    pub async fn answer(
        self,
        sessions: &Sessions,
        own: Option<&str>,
        context: &RequestContext,
    ) -> Option<Value> {
        let Self { id, session_id, action } = self;
        if matches!(action, Ok(Action::Notify)) {
            return None;
        }
        let session = session_id.as_deref().or(own);
        let result = async { action?.apply(sessions, session, context).await.map_err(coded) };
        Some(match result.await {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(problem) => error_response(&id, problem),
        })
    }
}

/// For a request that was refused before it was read.
pub fn refusal(error: &Error) -> Value {
    error_response(&Value::Null, coded(error.clone()))
}

fn error_response(id: &Value, (code, message): (i32, String)) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": web::shortened(&message)}})
}

fn coded(error: Error) -> (i32, String) {
    let is_wrong = matches!(error, Error::Invalid(_) | Error::NotFound(_));
    (if is_wrong { INVALID_PARAMS } else { SERVER_ERROR }, error.to_string())
}

impl Action {
    fn read(method: &str, mut params: Object) -> Result<Option<Self>, Error> {
        Ok(Some(match method {
            "initialize" => {
                let wanted: Option<String> = params.take("protocolVersion")?;
                let known = VERSIONS.into_iter().find(|&known| wanted.as_deref() == Some(known));
                Self::Initialize { version: known.unwrap_or(VERSIONS[0]) }
            }
            "ping" => Self::Ping,
            "tools/list" => Self::ListTools,
            "tools/call" => {
                let name: String = params.take("name")?.unwrap_or_default();
                Self::Use(Tool::read(&name, params.take("arguments")?)?)
            }
            "openenv/session/create" => Self::OpenSession,
            "openenv/session/close" => Self::CloseSession,
            _ if method.starts_with("notifications/") => Self::Notify,
            _ => return Ok(None),
        }))
    }

    async fn apply(
        self,
        sessions: &Sessions,
        session: Option<&str>,
        context: &RequestContext,
    ) -> Result<Value, Error> {
        let advice = "this call needs a session: send initialize, or openenv/session/create";
        let session = session.ok_or_else(|| Error::Invalid(advice.into()));
        Ok(match self {
            Self::Initialize { version } => {
                let server =
                    json!({"name": description::NAME, "version": env!("CARGO_PKG_VERSION")});
                json!({"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": server})
            }
            Self::Notify | Self::Ping => json!({}),
            Self::ListTools => tools::list("inputSchema"),
            Self::Use(tool) => tool.call(sessions, session?, context).await?,
            Self::OpenSession => json!({"session_id": sessions.open(context).await?.detach()}),
            Self::CloseSession => {
                let id = session?;
                sessions
                    .close(id, context)
                    .await
                    .map(|()| json!({"session_id": id, "closed": true}))?
            }
        })
    }
}

/// Over HTTP, `initialize` opens a session, a header names it from then on, and DELETE closes it.
pub async fn answer_http(
    sessions: &Sessions,
    request: Request<Body>,
    mut context: RequestContext,
) -> Result<Response<Body>, Error> {
    let (head, body) = request.into_parts();
    let own = head.headers.get(SESSION_HEADER).map(|id| id.to_str().unwrap_or_default());
    if head.method == Method::DELETE {
        sessions.close(own.unwrap_or_default(), &context).await?;
        return Ok(web::json(&json!({}), None));
    }
    if let Some(id) = own {
        // A 404 tells the client to initialize again.
        sessions.state(id, &context).await?;
    }
    let json = web::read_body(body, &mut context).await?;
    let call = web::parse(json, &mut context, Call::parse).await?;
    let opened = match (&call.action, own) {
        (Ok(Action::Initialize { .. }), None) => Some(sessions.open(&context).await?),
        _ => None,
    };
    let Some(answer) = call.answer(sessions, own, &context).await else {
        let mut accepted = Response::default();
        *accepted.status_mut() = StatusCode::ACCEPTED;
        return Ok(accepted);
    };
    let mut response = web::json(&answer, Some(context));
    if let Some(session) = opened {
        let id = HeaderValue::try_from(session.detach()).expect("an id is hexadecimal");
        response.headers_mut().insert(SESSION_HEADER, id);
    }
    Ok(response)
}
