//! The live page: its files, and the JSON that it asks for. Nothing here can change a pool.

mod episodes;
mod files;
mod pools;
mod timeline;
mod workbench;

use std::sync::Arc;

use http::{HeaderValue, Method, Request, Response, StatusCode};
use serde::de::DeserializeOwned;
use tonic::body::Body;

use super::web::{self, Object};
use crate::env::{Error, fresh_seed};
use crate::server::Access;
use crate::server::limits::{Peer, RequestContext};
use crate::server::pools::activity::Directory;

const PREFIX: &str = "/watch/";
/// Its value changes when the server restarts, and with it what the pools' numbers mean.
const INSTANCE_HEADER: &str = "dummy-snake-instance";

pub struct Watch {
    directory: Arc<Directory>,
    instance: String,
}

#[derive(Clone, Copy, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Endpoint {
    Server,
    Pool,
    Episode,
    Play,
    Rival,
}

pub fn has_path(path: &str) -> bool {
    path == "/" || path.starts_with(PREFIX)
}

pub fn turned_off() -> Error {
    Error::NotFound(
        "the live page needs `serve --watch`; /openapi.json lists the other pages".into(),
    )
}

impl Watch {
    pub fn new(directory: Arc<Directory>) -> Arc<Self> {
        Arc::new(Self { directory, instance: format!("{:08x}", fresh_seed() as u32) })
    }

    pub async fn answer(
        self: &Arc<Self>,
        request: Request<Body>,
        peer: Arc<Peer>,
        access: &Access,
    ) -> Result<Response<Body>, Error> {
        let name = request.uri().path().strip_prefix(PREFIX).unwrap_or_default();
        let wrong_method =
            || web::detail(StatusCode::METHOD_NOT_ALLOWED, "this page does not take that method");
        // The files hold no data, and a browser needs them to ask for the token.
        if let Some(file) = files::find(name) {
            let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
            return Ok(if is_read { file } else { wrong_method() });
        }
        let endpoint: Endpoint =
            name.parse().map_err(|_| Error::NotFound("there is no such page".into()))?;
        access.admit(request.headers())?;
        if request.method() != Method::POST {
            return Ok(wrong_method());
        }
        web::note_call(&peer, &format!("{PREFIX}{}", <&str>::from(endpoint)));
        let context = RequestContext::new(peer, Arc::default());
        let answered = self.route(endpoint, request.into_body(), context).await;
        let mut response = answered.unwrap_or_else(|error| web::refusal(&error));
        let instance = HeaderValue::from_str(&self.instance).expect("it is hexadecimal");
        response.headers_mut().insert(INSTANCE_HEADER, instance);
        Ok(response)
    }

    async fn route(
        self: &Arc<Self>,
        endpoint: Endpoint,
        body: Body,
        mut context: RequestContext,
    ) -> Result<Response<Body>, Error> {
        let held = &mut context;
        match endpoint {
            Endpoint::Server => pools::server(self.clone(), read(body, held).await?, context).await,
            Endpoint::Pool => pools::pool(self, read(body, held).await?, context).await,
            Endpoint::Episode => episodes::episode(self, read(body, held).await?, context).await,
            Endpoint::Play => workbench::play(read(body, held).await?, context).await,
            Endpoint::Rival => workbench::rival(read(body, held).await?, context).await,
        }
    }
}

async fn read<T: DeserializeOwned + Send + 'static>(
    body: Body,
    context: &mut RequestContext,
) -> Result<T, Error> {
    let json = web::read_body(body, context).await?;
    web::parse(json, context, |json| Object::parse(json)?.rest()).await?
}
