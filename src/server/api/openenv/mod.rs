//! OpenEnv: the tasks for language models over WebSocket sessions, plain HTTP and MCP.

mod description;
mod exchange;
mod mcp;
mod messages;
mod metered;
mod sessions;
mod socket;
mod tools;

use std::sync::Arc;

use http::{Method, Request, Response, StatusCode};
use serde_json::json;
use tonic::body::Body;

use super::web::{self, Object};
use crate::env::Error;
use crate::server::Access;
use crate::server::limits::{Need, Peer, RequestContext};
use exchange::Protocol;
use messages::{Action, ResetRequest, State};
use sessions::ChosenBy;
pub use sessions::Sessions;
pub use socket::WebSocket;

/// The longest prompt and update, in each copy that a response makes of them.
const RESPONSE_BYTES: u64 = 512 << 10;

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Endpoint {
    Health,
    Metadata,
    Schema,
    #[strum(serialize = "openapi.json")]
    OpenApi,
    ListEnvironments,
    Reset,
    Step,
    State,
    Ws,
    Mcp,
}

pub async fn answer(
    sessions: &Arc<Sessions>,
    request: Request<Body>,
    peer: Arc<Peer>,
    access: &Access,
) -> Result<Response<Body>, Error> {
    let Ok(endpoint) = request.uri().path().trim_matches('/').parse() else {
        return Err(Error::NotFound("there is no such page; /openapi.json lists them".into()));
    };
    // Open to all, since the probes of load balancers and orchestrators carry no credentials.
    if endpoint == Endpoint::Health {
        return Ok(web::json(&json!({"status": "healthy"}), None));
    }
    access.admit(request.headers())?;
    web::note_call(&peer, &format!("/{}", <&str>::from(endpoint)));
    let context = new_context(peer)?;
    let value = match (request.method(), endpoint) {
        (&Method::GET, Endpoint::Metadata) => description::metadata(),
        (&Method::GET, Endpoint::Schema) => description::schemas(),
        (&Method::GET, Endpoint::OpenApi) => description::open_api(),
        (&Method::GET, Endpoint::ListEnvironments) => json!([description::NAME]),
        (&Method::GET, Endpoint::State) => json!(State::default()),
        (&Method::GET, Endpoint::Ws) => {
            return Ok(socket::accept(sessions.clone(), &request, Protocol::OpenEnv));
        }
        (&Method::GET, Endpoint::Mcp) if request.headers().contains_key(http::header::UPGRADE) => {
            return Ok(socket::accept(sessions.clone(), &request, Protocol::Mcp));
        }
        (&Method::POST | &Method::DELETE, Endpoint::Mcp) => {
            return mcp::answer_http(sessions, request, context).await;
        }
        (&Method::POST, Endpoint::Reset | Endpoint::Step) => {
            return play_alone(sessions, request.into_body(), endpoint, context).await;
        }
        _ => {
            let advice = "this page does not take that method; see /openapi.json";
            return Ok(web::detail(StatusCode::METHOD_NOT_ALLOWED, advice));
        }
    };
    Ok(web::json(&value, Some(context)))
}

fn new_context(peer: Arc<Peer>) -> Result<RequestContext, Error> {
    let mut context = RequestContext::new(peer, Arc::default());
    context.reserve(RESPONSE_BYTES, Need::REQUEST).map(|()| context)
}

/// As in OpenEnv's own server, `/reset` and `/step` each get a session that ends with the request.
async fn play_alone(
    sessions: &Arc<Sessions>,
    body: Body,
    endpoint: Endpoint,
    mut context: RequestContext,
) -> Result<Response<Body>, Error> {
    let read = move |json: &[u8]| {
        let mut request = Object::parse(json)?;
        if endpoint == Endpoint::Reset {
            return Ok((ResetRequest::read(request)?, None));
        }
        let reply = Action::reply(request.take("action")?.unwrap_or_default())?;
        _ = ["timeout_s", "request_id"].map(|unused| request.take_raw(unused));
        let reset = ResetRequest::read(request)?;
        if !reset.is_repeatable() {
            let advice = "/step remembers no /reset: give the task's `level` and settings beside \
                          `action`, or play in a session on /ws";
            return Err(Error::Invalid(advice.into()));
        }
        Ok((reset, Some(reply)))
    };
    let json = web::read_body(body, &mut context).await?;
    let (reset, reply) = web::parse(json, &mut context, read).await??;
    let session = sessions.open(&context).await?;
    let mut result = sessions.reset(&session.id, reset, ChosenBy::Trainer, &context).await?;
    if let Some(reply) = reply {
        result = sessions.step(&session.id, reply, &context).await?;
    }
    Ok(web::json(&result, Some(context)))
}
