//! The metrics, in Prometheus's text format, on a port of their own.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use http::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use metrics::{describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::time::timeout;

use crate::platform::sockets::Accepted;
use crate::server::pools::activity::measure_steps;
use crate::server::{Access, Listener, ServeError};
use crate::wire::Address;

const SCRAPE_DEADLINE: Duration = Duration::from_secs(5);
/// Timings pile up until they are sorted into their buckets, whether or not anybody scrapes.
const UPKEEP_PERIOD: Duration = Duration::from_secs(1);
const STEP_BUCKETS_SECS: [f64; 13] =
    [1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0];

/// Each has its limit beside it, as `…_max`.
const GAUGES: [(&str, &str); 4] = [
    ("memory_bytes", "Bytes reserved for pools, worlds, runs, scoring, requests and replies"),
    ("pools", "Pools and dm_env_rpc worlds"),
    ("runs", "Runs going"),
    ("connections", "Open connections"),
];
const COUNTERS: [(&str, &str); 9] = [
    ("calls", "Calls and streams, by method"),
    ("env_steps", "Steps of the envs of pools and worlds"),
    ("stream_requests", "Requests on Play and Process streams and WebSockets, by method and kind"),
    ("episodes", "Episodes that ended in pools and worlds, by ending"),
    ("games", "Games scored"),
    ("run_episodes", "Episodes of finished runs"),
    ("refusals", "Requests past a limit, by limit"),
    ("denials", "Calls without the right token"),
    ("expired", "Pools and worlds whose lease ran out"),
];

pub struct MetricsPage {
    listener: Listener,
    metrics: PrometheusHandle,
}

impl MetricsPage {
    /// Starts to record this process's metrics. Call it before [`serve`](crate::server::serve).
    ///
    /// # Errors
    /// If the address cannot be bound, or is beyond loopback on a network that is not trusted.
    pub async fn bind(address: SocketAddr, trusted_network: bool) -> Result<Self, ServeError> {
        if !address.ip().to_canonical().is_loopback() && !trusted_network {
            return Err("they have no token; use 127.0.0.1, or --trusted-network".into());
        }
        let listener =
            Listener::bind(&Address::Tcp(address.to_string()), Access::trusting()).await?;
        let metrics =
            PrometheusBuilder::new().set_buckets(&STEP_BUCKETS_SECS)?.install_recorder()?;
        measure_steps();
        describe_histogram!("dummy_snake_step_seconds", "The time that one step of a pool takes");
        for (name, help) in GAUGES {
            describe_gauge!(format!("dummy_snake_{name}"), help);
            describe_gauge!(format!("dummy_snake_{name}_max"), format!("The limit on: {help}"));
        }
        for (name, help) in COUNTERS {
            describe_counter!(format!("dummy_snake_{name}_total"), help);
        }
        tracing::info!(address = %listener.address(), "metrics");
        Ok(Self { listener, metrics })
    }

    pub async fn serve(self) -> Infallible {
        let scrape = |accepted| {
            tokio::spawn(timeout(SCRAPE_DEADLINE, answer(accepted, self.metrics.clone())));
        };
        let upkeep = async {
            loop {
                tokio::time::sleep(UPKEEP_PERIOD).await;
                self.metrics.run_upkeep();
            }
        };
        tokio::select! {
            never = self.listener.accept_each(scrape) => never,
            never = upkeep => never,
        }
    }
}

async fn answer(accepted: Accepted, metrics: PrometheusHandle) -> Result<(), ServeError> {
    let page = hyper::service::service_fn(move |_| {
        let mut page = http::Response::new(metrics.render());
        let text = HeaderValue::from_static("text/plain; version=0.0.4");
        page.headers_mut().insert(CONTENT_TYPE, text);
        async { Ok::<_, Infallible>(page) }
    });
    let stream = TokioIo::new(accepted.into_stream()?);
    Ok(http1::Builder::new().keep_alive(false).serve_connection(stream, page).await?)
}
