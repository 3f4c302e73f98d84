//! The services of a server behind one door, where each call is admitted and metered.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use prost_reflect::{DescriptorPool, MessageDescriptor};
use tonic::Status;
use tonic::body::Body;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;
use tower_service::Service;

use super::budget::Budget;
use super::call::{Activity, Call};
use super::dm_env_rpc::{self, EnvironmentServer, Worlds};
use super::pools::Pools;
use super::{Access, Limits, ServeError, env_service, intake, process, run_service, score_service};
use crate::wire::proto;
use crate::wire::proto::env_service_server::EnvServiceServer;
use crate::wire::proto::run_service_server::RunServiceServer;
use crate::wire::proto::score_service_server::ScoreServiceServer;

pub struct Services {
    pub(super) budget: Arc<Budget>,
    pub(super) access: Access,
    routes: Routes,
    descriptors: DescriptorPool,
    /// By path.
    methods: HashMap<String, Method>,
    health: HealthReporter,
    pools: Arc<Pools>,
    worlds: Arc<Worlds>,
}

struct Method {
    input: MessageDescriptor,
    calls: metrics::Counter,
}

impl Services {
    pub async fn new(limits: Limits, access: Access) -> Result<Self, ServeError> {
        let (pools, worlds) = (Arc::new(Pools::new(limits)), Arc::new(Worlds::new(limits)));
        let (health, health_service) = tonic_health::server::health_reporter();
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        // The intake has checked each request's size by the time that tonic sees it.
        let env = EnvServiceServer::new(env_service::Service::new(pools.clone()));
        let dm_env = EnvironmentServer::new(dm_env_rpc::Service::new(worlds.clone()));
        let (score, run) = (
            ScoreServiceServer::new(score_service::Service),
            RunServiceServer::new(run_service::Service),
        );
        let routes = Routes::new(env.max_decoding_message_size(usize::MAX))
            .add_service(score.max_decoding_message_size(usize::MAX))
            .add_service(run.max_decoding_message_size(usize::MAX))
            .add_service(dm_env.max_decoding_message_size(usize::MAX))
            .add_service(health_service)
            .add_service(reflection().build_v1()?)
            .add_service(reflection().build_v1alpha()?)
            .prepare();

        let descriptors = DescriptorPool::decode(proto::DESCRIPTORS)?;
        let mut methods = HashMap::new();
        for service in descriptors.services() {
            for method in service.methods() {
                let path = format!("/{}/{}", service.full_name(), method.name());
                let calls = metrics::counter!("dummy_snake_calls_total", "method" => path.clone());
                methods.insert(path, Method { input: method.input(), calls });
            }
        }
        let budget = Arc::new(Budget::new(limits));
        let services = Self { budget, access, routes, descriptors, methods, health, pools, worlds };
        services.report_health(ServingStatus::Serving).await;
        Ok(services)
    }

    /// Answers one gRPC call. `activity` is that of its connection.
    pub async fn answer(
        &self,
        request: http::Request<Body>,
        activity: Activity,
    ) -> http::Response<Body> {
        if let Err(error) = self.access.admit(&request) {
            tracing::warn!("denied a call without the right token");
            metrics::counter!("dummy_snake_denials_total").increment(1);
            return Status::from(error).into_http();
        }
        let method = self.methods.get(request.uri().path());
        method.inspect(|method| method.calls.increment(1));
        // A health check needs no token, so it must not keep a connection's place.
        let activity = if method.is_some() { activity } else { Activity::default() };
        let call = Call::new(self.budget.clone(), activity);
        let input = method.map(|method| method.input.clone());
        let mut request = request.map(|body| intake::metered(body, call.clone(), input));
        request.extensions_mut().insert(call.clone());
        let Ok(response) = self.routes.clone().call(request).await;
        response.map(|body| {
            Body::new(body.map_frame(move |frame| frame.map_data(|data| call.sending(data))))
        })
    }

    pub(super) async fn report_health(&self, status: ServingStatus) {
        self.health.set_service_status("", status).await;
        for service in self.descriptors.services() {
            self.health.set_service_status(service.full_name(), status).await;
        }
    }

    /// Frees what clients have left behind, for as long as it is polled.
    pub(super) async fn tidy(&self) -> Infallible {
        let limits = self.budget.limits;
        let tick = (limits.lease().min(limits.lost_lease()) / 8).min(Duration::from_secs(5));
        loop {
            tokio::time::sleep(tick).await;
            let expired = (self.pools.expire(tick), self.worlds.expire(tick));
            if expired.0.len() + expired.1.len() > 0 {
                tracing::info!(pools = expired.0.len(), worlds = expired.1.len(), "expired");
                metrics::counter!("dummy_snake_expired_total")
                    .increment((expired.0.len() + expired.1.len()) as u64);
                tokio::task::spawn_blocking(|| drop(expired));
            } else if self.budget.has_shrunk() {
                tokio::task::spawn_blocking(process::return_free_memory);
            }
        }
    }
}
