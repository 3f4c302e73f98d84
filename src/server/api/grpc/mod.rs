//! Every gRPC call: our own services, dm_env_rpc, health checks and reflection.

mod env;
mod run;
mod score;
mod solve;

use std::collections::HashMap;
use std::sync::Arc;

use http::header::{CONTENT_TYPE, ORIGIN};
use http_body_util::BodyExt;
use prost_reflect::{DescriptorPool, MessageDescriptor};
use tonic::Status;
use tonic::body::Body;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;
use tower_service::Service;

use super::dm_env_rpc;
use super::rpc::{self, Deadline, Replies, Requests};
use crate::server::limits::Peer;
use crate::server::pools::Pools;
use crate::server::{Access, Limits, ServeError};
use crate::wire::proto;
pub use solve::Solving;

/// Open to all, since the probes of load balancers and orchestrators carry no credentials.
const HEALTH_PATH: &str = "/grpc.health.v1.Health/";
/// For health checks and reflection, whose requests hold a name at most.
const STANDARD_REQUEST_MAX_BYTES: usize = 2048;

pub struct Grpc {
    /// Our own methods, by path.
    methods: HashMap<String, Method>,
    /// Health checks and reflection.
    standard_services: Routes,
    health: HealthReporter,
    service_names: Vec<String>,
    pub pools: Arc<Pools>,
    pub worlds: Arc<dm_env_rpc::Worlds>,
}

struct Method {
    name: String,
    input: MessageDescriptor,
    calls: metrics::Counter,
}

/// A browser sends an origin with every POST, and no gRPC client does.
pub fn is_call<B>(request: &http::Request<B>) -> bool {
    let content = request.headers().get(CONTENT_TYPE);
    request.version() == http::Version::HTTP_2
        && content.is_some_and(|content| content.as_bytes().starts_with(b"application/grpc"))
        && !request.headers().contains_key(ORIGIN)
}

impl Grpc {
    pub async fn new(limits: Limits) -> Result<Self, ServeError> {
        let (health, health_service) = tonic_health::server::health_reporter();
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let max_bytes = STANDARD_REQUEST_MAX_BYTES;
        let standard_services = Routes::new(health_service.max_decoding_message_size(max_bytes))
            .add_service(reflection().build_v1()?.max_decoding_message_size(max_bytes))
            .add_service(reflection().build_v1alpha()?.max_decoding_message_size(max_bytes))
            .prepare();

        // The empty name stands for the whole server.
        let (mut methods, mut service_names) = (HashMap::new(), vec![String::new()]);
        for service in DescriptorPool::decode(proto::DESCRIPTORS)?.services() {
            service_names.push(service.full_name().into());
            for method in service.methods() {
                let path = format!("/{}/{}", service.full_name(), method.name());
                let calls = metrics::counter!("dummy_snake_calls_total", "method" => path.clone());
                methods.insert(
                    path,
                    Method { name: method.name().into(), input: method.input(), calls },
                );
            }
        }
        for name in &service_names {
            health.set_service_status(name, ServingStatus::Serving).await;
        }
        let (pools, worlds) = (env::pools(limits), dm_env_rpc::worlds(limits));
        Ok(Self { methods, standard_services, health, service_names, pools, worlds })
    }

    pub async fn answer(
        &self,
        request: http::Request<Body>,
        peer: Arc<Peer>,
        access: &Access,
    ) -> http::Response<Body> {
        let (path, deadline) = (request.uri().path(), Deadline::of(request.headers()));
        let is_health = path.starts_with(HEALTH_PATH);
        if !is_health && let Err(error) = access.admit(request.headers()) {
            return Status::from(error).into_http();
        }
        let Some(method) = self.methods.get(path) else {
            let watch = is_health.then(|| peer.watches.take_one());
            let Ok(response) = self.standard_services.clone().call(request).await;
            let counted = move |frame| {
                let _open = &watch;
                frame
            };
            return response.map(|body| deadline.cut(Body::new(body.map_frame(counted))));
        };
        method.calls.increment(1);
        let requests = Requests::new(request.into_body(), method.input.clone(), peer.clone());
        match deadline.keep(self.route(&method.name, requests, deadline)).await {
            Ok(replies) => rpc::response(replies, peer).map(|body| deadline.cut(body)),
            Err(status) => status.into_http(),
        }
    }

    async fn route(
        &self,
        name: &str,
        requests: Requests,
        deadline: Deadline,
    ) -> Result<Replies, Status> {
        match name {
            "Play" => Ok(env::play(self.pools.clone(), requests)),
            "Process" => Ok(dm_env_rpc::process(self.worlds.clone(), requests)),
            "Score" => score::score(requests).await,
            "Solve" => solve::solve(requests).await,
            "Run" => run::run(requests, deadline).await,
            _ => env::unary(&self.pools, name, requests).await,
        }
    }

    pub async fn report_draining(&self) {
        for name in &self.service_names {
            self.health.set_service_status(name, ServingStatus::NotServing).await;
            // This ends each watch once it has had the news, so that it does not hold up the exit.
            self.health.clone().clear_service_status(name).await;
            self.health.set_service_status(name, ServingStatus::NotServing).await;
        }
    }
}
