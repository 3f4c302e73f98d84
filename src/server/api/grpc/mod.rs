//! Every gRPC call: our own services, dm_env_rpc, health checks and reflection.

mod env;
mod run;
mod score;
mod solve;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::StreamExt;
use http::header::{CONTENT_TYPE, ORIGIN};
use http_body::Body as _;
use http_body_util::BodyStream;
use prost_reflect::{DescriptorPool, MethodDescriptor};
use tonic::Status;
use tonic::body::Body;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;
use tower_service::Service;

use super::dm_env_rpc;
use super::metrics_page::calls;
use super::rpc::{self, Deadline, Requests};
use crate::server::pools::Pools;
use crate::server::{Access, Peer, ServeError};
use crate::wire::proto;
pub use solve::Solving;

/// Open to all, since the probes of load balancers and orchestrators carry no credentials.
const HEALTH_PATH: &str = "/grpc.health.v1.Health/";
/// For health checks and reflection, whose requests hold a name at most.
const STANDARD_REQUEST_MAX_BYTES: usize = 2048;

pub struct Grpc {
    /// Those of our own services and of dm_env_rpc, by path.
    methods: HashMap<String, MethodDescriptor>,
    /// Health checks and reflection.
    standard_services: Routes,
    health: HealthReporter,
    pools: Arc<Pools>,
}

/// A browser sends an origin with every POST, and no gRPC client does.
pub fn is_call<B>(request: &http::Request<B>) -> bool {
    let content = request.headers().get(CONTENT_TYPE);
    request.version() == http::Version::HTTP_2
        && content.is_some_and(|content| content.as_bytes().starts_with(b"application/grpc"))
        && !request.headers().contains_key(ORIGIN)
}

impl Grpc {
    pub async fn new(pools: Arc<Pools>) -> Result<Self, ServeError> {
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
        let mut methods = HashMap::new();
        for service in DescriptorPool::decode(proto::DESCRIPTORS)?.services() {
            health.set_service_status(service.full_name(), ServingStatus::Serving).await;
            for method in service.methods() {
                let path = format!("/{}/{}", service.full_name(), method.name());
                // Prometheus sees the first call as an increase only if it has seen a zero.
                calls(&path).increment(0);
                methods.insert(path, method);
            }
        }
        Ok(Self { methods, standard_services, health, pools })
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
            let open = is_health.then(|| peer.health_watches.take_one());
            let Ok(response) = self.standard_services.clone().call(request).await;
            // A refusal is headers alone, which clients take only if nothing follows them.
            if response.body().is_end_stream() {
                return response.map(Body::new);
            }
            let frames = |body| {
                BodyStream::new(Body::new(body)).inspect(move |_| {
                    let _open = &open;
                })
            };
            return response.map(|body| rpc::body(frames(body).boxed(), deadline));
        };
        calls(path).increment(1);
        let requests = Requests::new(request.into_body(), method.input(), peer.clone());
        let replies = async {
            match method.name() {
                "Play" => Ok(env::play(self.pools.clone(), requests)),
                "Process" => Ok(dm_env_rpc::process(self.pools.clone(), requests)),
                "Score" => requests.answer_in_background(score::answer).await,
                "Solve" => requests.answer_in_background(solve::answer).await,
                "Run" => run::run(requests, deadline).await,
                name => env::unary(&self.pools, name, requests).await,
            }
        };
        match deadline.keep(replies).await {
            Ok(replies) => rpc::response(replies, peer, deadline),
            Err(status) => status.into_http(),
        }
    }

    pub async fn report_draining(&self) {
        let services = self.methods.values().map(|method| method.parent_service().full_name());
        // The empty name stands for the whole server.
        for name in HashSet::<_>::from_iter(services.chain([""])) {
            self.health.set_service_status(name, ServingStatus::NotServing).await;
            // This ends each watch once it has had the news, so that it does not hold up the exit.
            self.health.clone().clear_service_status(name).await;
            self.health.set_service_status(name, ServingStatus::NotServing).await;
        }
    }
}
