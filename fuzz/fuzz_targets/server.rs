//! The server under test, with small limits.

use std::time::{Duration, Instant};

use dummy_snake::server::{Access, Api, Limits};
use dummy_snake::wire::proto;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use prost_reflect::{DescriptorPool, MethodDescriptor};
use tokio::runtime::{Builder, Runtime};

const RELEASE_TIME_MAX: Duration = Duration::from_secs(50);

pub struct Server {
    pub runtime: Runtime,
    pub api: Api,
    pub methods: Vec<MethodDescriptor>,
    metrics: PrometheusHandle,
}

impl Server {
    pub fn start(memory_mib: u32) -> Self {
        let limits = Limits {
            memory_max_mib: Some(memory_mib),
            pools_max: 4,
            pool_envs_max: 300,
            request_max_mib: 1,
            ..Limits::default()
        };
        let metrics = PrometheusBuilder::new().install_recorder().unwrap();
        let runtime = Builder::new_current_thread().enable_time().build().unwrap();
        let api = runtime.block_on(Api::new(limits, Access::default())).unwrap();
        let mut methods = Vec::new();
        for service in DescriptorPool::decode(proto::DESCRIPTORS).unwrap().services() {
            methods.extend(service.methods());
        }
        Self { runtime, api, methods, metrics }
    }

    pub fn method(&self, name: &str) -> &MethodDescriptor {
        self.methods.iter().find(|method| method.name() == name).unwrap()
    }

    /// Other threads may still be giving back what this gauge counts.
    pub async fn wait_for_zero(&self, gauge: &str) {
        let (line, began) = (format!("\ndummy_snake_{gauge} 0\n"), Instant::now());
        while !self.metrics.render().contains(&line) {
            assert!(began.elapsed() < RELEASE_TIME_MAX, "{gauge} leak: {}", self.metrics.render());
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
}
