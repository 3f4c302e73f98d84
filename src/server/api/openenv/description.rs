//! What the server says of itself to OpenEnv's tools.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::messages::{Action, Observation, State, StepResult};
use crate::tasks::Kind;

pub const NAME: &str = "dummy-snake";
/// The version of OpenEnv's HTTP standard, which its validator reads from `/openapi.json`.
const STANDARD: &str = "1.0.0";

pub fn metadata() -> Value {
    let description = "Dummy, the snake game of Baekjoon problem 3190, as three tasks for language \
                       models: plan, predict and play";
    json!({"name": NAME, "description": description, "version": env!("CARGO_PKG_VERSION")})
}

pub fn schemas() -> Value {
    json!({"action": schema::<Action>(), "observation": schema::<Observation>(), "state": schema::<State>()})
}

/// Without references, so that it can stand inside any document.
pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    settings.into_generator().into_root_schema_for::<T>().into()
}

pub fn reset_schema() -> Value {
    let integer = |description: &str| json!({"type": "integer", "description": description});
    json!({
        "type": "object",
        "description": "The task, which is play by default. The env's other settings may be given too.",
        "properties": {
            "task": schema::<Kind>(),
            "seed": integer("Fixes the level of this task, and those of the resets that follow"),
            "level": integer("Fixes the board"),
            "size": integer("The board's side, from 2 to 64; 12 by default"),
            "apples": integer("How many apples the board starts with"),
            "max_turns": integer("How many replies the model may give in play"),
        },
    })
}

pub fn open_api() -> Value {
    let content = |schema: Value| json!({"application/json": {"schema": schema}});
    let ok = |schema| json!({"200": {"description": "Success", "content": content(schema)}});
    let get = |summary: &str, schema| json!({"get": {"summary": summary, "responses": ok(schema)}});
    let post = |summary: &str, request, response| json!({"post": {"summary": summary, "requestBody": {"content": content(request)}, "responses": ok(response)}});
    let (any, mut step) = (|| json!({}), reset_schema());
    (step["properties"]["action"], step["required"]) = (schema::<Action>(), json!(["action"]));
    json!({
        "openapi": "3.1.0",
        "info": {"title": NAME, "description": metadata()["description"], "version": STANDARD},
        "paths": {
            "/health": get("Whether the server is up; it needs no token", any()),
            "/metadata": get("The name and the version", any()),
            "/schema": get("The schemas of an action, an observation and a state", any()),
            "/list_environments": get("The one name that this server has", any()),
            "/state": get("The state of a new session", schema::<State>()),
            "/reset": post("The prompt of one task", reset_schema(), schema::<StepResult>()),
            "/step": post("The grade of one reply to the task at `level` or `seed`", step, schema::<StepResult>()),
            "/ws": get("A session, as a WebSocket", any()),
            "/mcp": post("The Model Context Protocol; also a WebSocket", any(), any()),
        },
    })
}
