//! Sends requests in the way that each method takes them, and checks what comes back.

use std::collections::HashMap;
use std::time::Duration;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use prost::Message;
use prost_reflect::{DynamicMessage, MethodDescriptor};
use tonic::Code;

use crate::call::{Call, framed};
use crate::messages::Author;
use crate::server::Server;

const RUN_TIME_MAX: Duration = Duration::from_millis(10);

pub struct Request {
    method: MethodDescriptor,
    pub message: DynamicMessage,
    pub body: Vec<u8>,
    pub well_formed: bool,
    /// The rest is for methods that take a stream.
    pub on_second_stream: bool,
    pub then_hang_up: bool,
    pub cut: usize,
}

pub struct Client {
    server: &'static Server,
    author: Author,
    streams: HashMap<(String, bool), Call>,
}

impl Client {
    pub fn new(server: &'static Server) -> Self {
        Self { server, author: Author::default(), streams: HashMap::new() }
    }

    /// `kind` names the one field to set, as in a request on a stream.
    pub fn request(
        &self,
        method: &MethodDescriptor,
        kind: Option<&str>,
        input: &mut Unstructured,
    ) -> Result<Request> {
        let message = match kind {
            None => self.author.message(&method.input(), input)?,
            Some(kind) => {
                let field = method.input().get_field_by_name(kind).unwrap();
                self.author.message_with(&method.input(), vec![field], input)?
            }
        };
        Ok(Request {
            method: method.clone(),
            body: framed(&message.encode_to_vec()),
            message,
            well_formed: true,
            on_second_stream: false,
            then_hang_up: false,
            cut: 0,
        })
    }

    pub async fn send(&mut self, request: Request) {
        let Request { method, message, body, well_formed, .. } = &request;
        let (server, api) = (self.server, &self.server.api);
        let path = format!("/{}/{}", method.parent_service().full_name(), method.name());
        let mut learn = |reply: &[u8]| {
            self.author.learn(&DynamicMessage::decode(method.output(), reply).unwrap());
        };

        let mut call;
        if method.is_client_streaming() {
            let key = (path, request.on_second_stream);
            call = match self.streams.remove(&key) {
                Some(stream) => stream,
                None => Call::open(api, &key.0).await,
            };
            call.send(body, request.cut);
            if *well_formed && let Some(reply) = call.reply().await {
                learn(&reply);
                if !request.then_hang_up {
                    self.streams.insert(key, call);
                }
                return;
            }
        } else {
            call = Call::whole(api, &path, body).await;
            if *well_formed
                && message.has_field_by_name("sequence")
                && let Some(reply) = call.reply().await
            {
                learn(&reply);
                let mut repeat = Call::whole(api, &path, body).await;
                assert_eq!(repeat.reply().await, Some(reply), "a repeat of {message:?}");
            }
        }

        let time_max = if method.name() == "Run" { RUN_TIME_MAX } else { Duration::MAX };
        match tokio::time::timeout(time_max, call.finish(learn)).await {
            Ok(code @ (Code::Internal | Code::Unknown | Code::Unavailable)) if *well_formed => {
                panic!("{code:?} for {message:?}");
            }
            Ok(_) => {}
            Err(_) => server.wait_for_zero("runs").await,
        }
    }

    /// Hangs up, and closes every pool and world.
    pub async fn leave(mut self) {
        self.streams.clear();
        while !self.author.pool_ids.is_empty() {
            self.send_plain("Play", "close").await;
            self.author.pool_ids.pop();
        }
        while !self.author.world_names.is_empty() {
            self.send_plain("Process", "destroy_world").await;
            self.author.world_names.pop();
        }
    }

    /// Without input, a request is about the newest pool or world.
    async fn send_plain(&mut self, method: &str, kind: &str) {
        let method = self.server.method(method);
        self.send(self.request(method, Some(kind), &mut Unstructured::new(&[])).unwrap()).await;
    }
}
